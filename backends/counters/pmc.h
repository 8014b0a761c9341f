/* Reading hardware counters without the kernel.
 *
 * The read of a counter faults if the thread has just moved to a kind of core that lacks it, or on
 * arm64 has none of its events; or if a signal handler has forked, and this is the child. No check
 * beforehand rules that out. So the check and the reads are one restartable sequence (rseq), which
 * the kernel leaves at any switch or signal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* An array of these ends with one that has no mask, and the source PMC_END. arm64 loads the first
 * fields in pairs. */
struct live_counter {
    uint64_t mask; /* the bits that the hardware has */
    struct column_undo *undo;
    const volatile uint32_t *lock;
    uint32_t source; /* from pmc_source() */
    uint32_t seen;
    uint64_t column;
    uint64_t running_column; /* in the last member of a group; otherwise 0 */
    uint32_t slot;
    uint64_t offset;
};

/* Once in a process. It takes the loader's lock. */
void pmc_configure(void);

/* Where the calling thread announces a sequence. Without the kernel's support that is `spare` if
 * no read can fault on this machine, and otherwise null. */
uint64_t *pmc_sequence(uint64_t *spare);

/* Turns the index in a perf page into a source. False for none, and for what is no plain count. */
bool pmc_source(uint32_t index, uint32_t *source);

/* The kernel's struct rseq_cs, at label 9: the sequence is from 1 to 2, and is left for 8. */
#define PMC_DESCRIBE_SEQUENCE                                                                      \
    ".pushsection .data.rel.ro.sequences, \"aw\"\n"                                                \
    ".balign 32\n"                                                                                 \
    "9: .quad 0, 1f, 2f - 1f, 8f\n"                                                                \
    ".popsection\n"

#define PMC_FIELDS                                                                                 \
    [size] "i"(sizeof(struct live_counter)), [source] "i"(offsetof(struct live_counter, source)),  \
        [lock] "i"(offsetof(struct live_counter, lock)),                                           \
        [seen] "i"(offsetof(struct live_counter, seen))

#if defined(__aarch64__) && defined(__ARM_FEATURE_BTI_DEFAULT)
#define PMC_LANDING_PAD "hint #36;"
enum { PMC_ENTRY_BYTES = 36 };
#else
#define PMC_LANDING_PAD ""
enum { PMC_ENTRY_BYTES = 32 };
#endif

enum { PMC_ARM_COUNTERS = 33, PMC_END = PMC_ARM_COUNTERS * PMC_ENTRY_BYTES };

#define PMC_GO_TO_NEXT "ldp x12, x13, [x15, %[size]]!; add x16, x11, w13, uxtw; br x16\n"
#define PMC_CHECK_PAGE "ldr w17, [x12]; cmp x17, x13, lsr 32; b.ne 8f;"
#define PMC_ENTRY(counter)                                                                         \
    PMC_LANDING_PAD "mrs x16, " counter "; str x16, [x14], 8;" PMC_CHECK_PAGE PMC_GO_TO_NEXT

/* Puts the counters' raw values into `raw`, one after the other, and fails if a page has changed. A
 * switch changes every page, so one check before the reads is enough; an overflow changes only its
 * own. The word before label 8 is the signature with which the C library has registered the thread.
 */
ALWAYS_INLINE bool pmc_read(struct live_counter *const *live, uint64_t *raw, uint64_t *sequence)
{
#if defined(__x86_64__)
    __asm__ goto(PMC_DESCRIBE_SEQUENCE "mov %[live], %%r11\n"
                                       "mov %[raw], %%r10\n"
                                       "lea 9b(%%rip), %%rax\n"
                                       "mov %%rax, (%[sequence])\n"
                                       "1: mov %c[lock](%%r11), %%rax\n"
                                       "mov (%%rax), %%edx\n"
                                       "cmp %c[seen](%%r11), %%edx\n"
                                       "jne 8f\n"
                                       "3: mov %c[source](%%r11), %%ecx\n"
                                       "rdpmc\n"
                                       "shl $32, %%rdx\n"
                                       "or %%rdx, %%rax\n"
                                       "mov %%rax, (%%r10)\n"
                                       "mov %c[lock](%%r11), %%rax\n"
                                       "mov (%%rax), %%eax\n"
                                       "cmp %c[seen](%%r11), %%eax\n"
                                       "jne 8f\n"
                                       "add $8, %%r10\n"
                                       "add %[size], %%r11\n"
                                       "cmpq $0, (%%r11)\n"
                                       "jne 3b\n"
                                       "2: movq $0, (%[sequence])\n"
                                       ".subsection 1\n"
                                       ".byte 0x0f, 0xb9, 0x3d\n"
                                       ".long 0x53053053\n"
                                       "8: movq $0, (%[sequence])\n"
                                       "jmp %l[failed]\n"
                                       ".previous"
                 :
                 : [live] "m"(*live), [raw] "r"(raw), [sequence] "r"(sequence), PMC_FIELDS
                 : "rax", "rcx", "rdx", "r10", "r11", "cc", "memory"
                 : failed);
    return true;
failed:
#elif defined(__aarch64__)
    /* Each counter is a register of its own, so this jumps about in a table of reads: 0 to 30 are
     * the event counters, 31 counts cycles, 32 (PMICNTR_EL0) instructions, and PMC_END follows. */
    __asm__ goto(PMC_DESCRIBE_SEQUENCE
                 "adrp x17, 9b\n"
                 "add x17, x17, :lo12:9b\n"
                 "str x17, [%[sequence]]\n"
                 "1: adr x11, 4f\n"
                 "mov x14, %[raw]\n"
                 "ldr x15, %[live]\n"
                 "ldp x12, x13, [x15, %[lock]]!\n" PMC_CHECK_PAGE "add x16, x11, w13, uxtw\n"
                 "br x16\n"
                 "4:\n"
                 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,"
                 "27,28,29,30\n" PMC_ENTRY("pmevcntr\\n\\()_el0") ".endr\n" PMC_ENTRY("pmccntr_el0")
                     PMC_ENTRY("s3_3_c9_c4_0") "2:" PMC_LANDING_PAD "str xzr, [%[sequence]]\n"
                                               ".subsection 1\n"
                                               ".inst 0xd428bc00\n"
                                               "8: str xzr, [%[sequence]]\n"
                                               "b %l[failed]\n"
                                               ".previous"
                 :
                 : [live] "m"(*live), [raw] "r"(raw), [sequence] "r"(sequence), PMC_FIELDS
                 : "x11", "x12", "x13", "x14", "x15", "x16", "x17", "cc", "memory"
                 : failed);
    return true;
failed:
#else
    (void)live, (void)raw, (void)sequence;
#endif
    return false;
}
