#include "wrappers/mpi/stubs.h"

#include <stddef.h>

enum { STUB_SIZE = 16, STUBS = MPI_C_STUBS + MPI_FORTRAN_STUBS };

__attribute__((used)) THREAD_LOCAL struct mpi_fortran_call mpi_fortran_call;
__attribute__((used)) SELDOM_TOUCHED struct mpi_entry mpi_entries[STUBS];
_Static_assert(sizeof *mpi_entries == 64, "the stubs count on it");

/* The stubs touch no register that can hold an argument of their callee, and leave the stack as it
 * was. Each begins with a landing pad for indirect branches. */
#if defined(__x86_64__)
#define STUB(then)                                                                                 \
    ".byte 0xf3, 0x0f, 0x1e, 0xfa\n"                                                               \
    "lea mpi_entries + 64 * .Lstub(%rip), %r11\n"                                                  \
    ".byte 0xe9\n"                                                                                 \
    ".long " then " - . - 4\n"
#define PASS_ENTRY                                                                                 \
    "movq %r11, %xmm0\n"                                                                           \
    "jmp *(%r11)\n"
#define NOTE_CALLER                                                                                \
    "mov mpi_fortran_call@gottpoff(%rip), %r10\n"                                                  \
    "mov %r11, %fs:8(%r10)\n"                                                                      \
    "pushq (%rsp)\n"                                                                               \
    ".cfi_adjust_cfa_offset 8\n"                                                                   \
    "popq %fs:(%r10)\n"                                                                            \
    ".cfi_adjust_cfa_offset -8\n"                                                                  \
    "jmp *(%r11)\n"
#elif defined(__aarch64__)
#define STUB(then)                                                                                 \
    "hint 34\n"                                                                                    \
    "adrp x17, mpi_entries + 64 * .Lstub\n"                                                        \
    "add x17, x17, :lo12:mpi_entries + 64 * .Lstub\n"                                              \
    "b " then "\n"
#define PASS_ENTRY                                                                                 \
    "fmov d0, x17\n"                                                                               \
    "ldr x16, [x17]\n"                                                                             \
    "br x16\n"
#define NOTE_CALLER                                                                                \
    "mrs x9, tpidr_el0\n"                                                                          \
    "adrp x16, :gottprel:mpi_fortran_call\n"                                                       \
    "ldr x16, [x16, :gottprel_lo12:mpi_fortran_call]\n"                                            \
    "add x9, x9, x16\n"                                                                            \
    "stp x30, x17, [x9]\n"                                                                         \
    "ldr x16, [x17]\n"                                                                             \
    "br x16\n"
#endif

#ifdef STUB
#define REPEAT(count, code) REPEAT_TIMES(count, code)
#define REPEAT_TIMES(count, code) ".rept " #count "\n" code ".set .Lstub, .Lstub + 1\n.endr\n"
// clang-format off
__asm__(".pushsection .text.mpi_stubs, \"ax\", %progbits\n"
        ".balign 64\n"
        ".globl mpi_stubs\n"
        ".hidden mpi_stubs\n"
        ".type mpi_stubs, %function\n"
        "mpi_stubs:\n"
        ".cfi_startproc\n"
        ".set .Lstub, 0\n"
        REPEAT(MPI_C_STUBS, STUB(".Lpass_entry"))
        REPEAT(MPI_FORTRAN_STUBS, STUB(".Lnote_caller"))
        ".Lpass_entry:\n" PASS_ENTRY
        ".Lnote_caller:\n" NOTE_CALLER
        ".cfi_endproc\n"
        ".size mpi_stubs, . - mpi_stubs\n"
        ".popsection\n");
// clang-format on
extern __attribute__((visibility("hidden"))) char mpi_stubs[];
#else
static char *const mpi_stubs;
#endif

struct mpi_entry *mpi_entry_add(bool is_fortran)
{
    static uint32_t next_c, next_fortran;
    const char *const stubs = mpi_stubs;
    if (!stubs)
        return NULL;
    if (is_fortran)
        return next_fortran < MPI_FORTRAN_STUBS ? &mpi_entries[MPI_C_STUBS + next_fortran++] : NULL;
    return next_c < MPI_C_STUBS ? &mpi_entries[next_c++] : NULL;
}

void *mpi_stub_of(const struct mpi_entry *entry)
{
    return mpi_stubs + (entry - mpi_entries) * STUB_SIZE;
}

struct mpi_entry *mpi_entry_of(const void *stub)
{
    const uintptr_t offset = (uintptr_t)stub - (uintptr_t)mpi_stubs;
    return offset < (uintptr_t)STUBS * STUB_SIZE ? &mpi_entries[offset / STUB_SIZE] : NULL;
}
