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

struct live_counter {
    const volatile uint32_t *lock;
    uintptr_t source; /* from pmc_source() */
    uint32_t seen;
    uint32_t slot, column;
    uint32_t running_column; /* in the last member of a group; otherwise 0 */
    uint64_t mask;           /* the bits that the hardware has */
    struct column_undo *undo;
    uint64_t offset;
};

/* Once in a process. It takes the loader's lock. */
void pmc_configure(void);

/* Where the calling thread announces a sequence. Without the kernel's support that is `spare` if
 * no read can fault on this machine, and otherwise null. */
uint64_t *pmc_sequence(uint64_t *spare);

/* Turns the index in a perf page into a source. False for none, and for what is no plain count. */
bool pmc_source(uint32_t index, uintptr_t *source);

/* The kernel's struct rseq_cs, at label 9: the sequence is from 1 to 2, and is left for 8. */
#define PMC_DESCRIBE_SEQUENCE                                                                      \
    ".pushsection .data.rel.ro.sequences, \"aw\"\n"                                                \
    ".balign 32\n"                                                                                 \
    "9: .quad 0, 1f, 2f - 1f, 8f\n"                                                                \
    ".popsection\n"

#define PMC_FIELDS                                                                                 \
    [size] "i"(sizeof(struct live_counter)), [source] "i"(offsetof(struct live_counter, source)),  \
        [seen] "i"(offsetof(struct live_counter, seen)),                                           \
        [slot] "i"(offsetof(struct live_counter, slot))

#if defined(__aarch64__) && defined(__ARM_FEATURE_BTI_DEFAULT)
#define PMC_LANDING_PAD "hint #36;"
enum { PMC_ENTRY_BYTES = 12 };
#else
#define PMC_LANDING_PAD ""
enum { PMC_ENTRY_BYTES = 8 };
#endif

/* Puts each counter's raw value into its slot, and fails if a page has changed. A switch changes
 * every page, so one check before the reads is enough; an overflow changes only its own. The word
 * before label 8 is the signature with which the C library has registered the thread. */
ALWAYS_INLINE bool pmc_read(const struct live_counter *live, const struct live_counter *end,
                            uint64_t *snapshot, uint64_t *sequence)
{
#if defined(__x86_64__)
    __asm__ goto(
        PMC_DESCRIBE_SEQUENCE "mov %[live], %%r11\n"
                              "lea 9b(%%rip), %%rax\n"
                              "mov %%rax, (%[sequence])\n"
                              "1: mov (%%r11), %%rax\n"
                              "mov (%%rax), %%eax\n"
                              "cmp %c[seen](%%r11), %%eax\n"
                              "jne 8f\n"
                              "3: mov %c[source](%%r11), %%ecx\n"
                              "rdpmc\n"
                              "shl $32, %%rdx\n"
                              "or %%rdx, %%rax\n"
                              "mov %c[slot](%%r11), %%ecx\n"
                              "mov %%rax, (%[snapshot], %%rcx, 8)\n"
                              "mov (%%r11), %%rax\n"
                              "mov (%%rax), %%eax\n"
                              "cmp %c[seen](%%r11), %%eax\n"
                              "jne 8f\n"
                              "add %[size], %%r11\n"
                              "cmp %[end], %%r11\n"
                              "jne 3b\n"
                              "2: movq $0, (%[sequence])\n"
                              ".subsection 1\n"
                              ".byte 0x0f, 0xb9, 0x3d\n"
                              ".long 0x53053053\n"
                              "8: movq $0, (%[sequence])\n"
                              "jmp %l[failed]\n"
                              ".previous"
        :
        : [live] "rm"(live), [end] "rm"(end), [snapshot] "r"(snapshot), [sequence] "r"(sequence),
          PMC_FIELDS
        : "rax", "rcx", "rdx", "r11", "cc", "memory"
        : failed);
    return true;
failed:
#elif defined(__aarch64__)
    /* Each counter is a register of its own, so this jumps into a table of reads: 0 to 30 are the
     * event counters, 31 counts cycles, and 32 (PMICNTR_EL0) instructions. */
    __asm__ goto(
        PMC_DESCRIBE_SEQUENCE
        "adrp x17, 9b\n"
        "add x17, x17, :lo12:9b\n"
        "str x17, [%[sequence]]\n"
        "1: adr x11, 4f\n"
        "ldp x12, x16, [%[live]]\n"
        "ldp w13, w14, [%[live], %[seen]]\n"
        "add x15, %[live], %[size]\n"
        "ldr w17, [x12]\n"
        "cmp w17, w13\n"
        "b.ne 8f\n"
        "add x16, x16, x11\n"
        "br x16\n"
        "3: ldp w13, w14, [x15, %[seen]]\n"
        "ldp x12, x16, [x15], %[size]\n"
        "add x16, x16, x11\n"
        "br x16\n"
        "4:\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,"
        "27,28,29,30\n" PMC_LANDING_PAD "mrs x16, pmevcntr\\n\\()_el0; b 5f\n"
        ".endr\n" PMC_LANDING_PAD "mrs x16, pmccntr_el0; b 5f\n" PMC_LANDING_PAD
        "mrs x16, s3_3_c9_c4_0\n"
        "5: str x16, [%[snapshot], x14, lsl 3]\n"
        "ldr w17, [x12]\n"
        "cmp w17, w13\n"
        "b.ne 8f\n"
        "cmp x15, %[end]\n"
        "b.ne 3b\n"
        "2: str xzr, [%[sequence]]\n"
        ".subsection 1\n"
        ".inst 0xd428bc00\n"
        "8: str xzr, [%[sequence]]\n"
        "b %l[failed]\n"
        ".previous"
        :
        : [live] "r"(live), [end] "r"(end), [snapshot] "r"(snapshot), [sequence] "r"(sequence),
          PMC_FIELDS
        : "x11", "x12", "x13", "x14", "x15", "x16", "x17", "cc", "memory"
        : failed);
    return true;
failed:
#else
    (void)live, (void)end, (void)snapshot, (void)sequence;
#endif
    return false;
}
