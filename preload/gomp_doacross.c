/* Doacross waits are variadic, so their stand-ins leave the stack as it is. */
#include "preload/gomp_doacross.h"

#include "preload/openmp_member.h"

#define STAND_INS 16
#define STAND_IN_SIZE 16
#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)
#define FOR_ASSEMBLY __attribute__((used, visibility("hidden")))

/* What a stand-in would keep in its frame, had it one. A register that the callee preserves points
 * here, also for unwinders. */
static THREAD_LOCAL struct kept {
    uintptr_t return_address, borrowed_register;
    bool is_taken;
} kept;

static void *targets[STAND_INS];
extern __attribute__((visibility("hidden"))) char doacross_stand_ins[STAND_INS][STAND_IN_SIZE];

/* Comes back in two registers. Without `kept` the stand-in only jumps. */
struct way {
    void *target;
    struct kept *kept;
};

FOR_ASSEMBLY struct way doacross_begins(uint32_t number);
FOR_ASSEMBLY void doacross_ends(void);

struct way doacross_begins(uint32_t number)
{
    if (kept.is_taken || !member_works())
        return (struct way){targets[number], NULL};
    kept.is_taken = true;
    member_start_wait(WAIT_ORDERED);
    return (struct way){targets[number], &kept};
}

void doacross_ends(void)
{
    member_resume(ACTIVITY_WORK);
}

/* The escapes say that a register is saved at an offset from the borrowed one. */
#if defined(__x86_64__)
#define NUMBER_AND_JUMP "endbr64; mov $.Lnumber, %r11d; jmp .Lforward\n"
#define FORWARD                                                                                    \
    ".irp r, rdi, rsi, rdx, rcx, r8, r9, rax; push %\\r; .cfi_adjust_cfa_offset 8; .endr\n"        \
    "mov %r11d, %edi; call doacross_begins; mov %rax, %r11; mov %rdx, %r10\n"                      \
    ".irp r, rax, r9, r8, rcx, rdx, rsi, rdi; pop %\\r; .cfi_adjust_cfa_offset -8; .endr\n"        \
    "test %r10, %r10; jnz 1f; jmp *%r11\n"                                                         \
    "1: mov %rbx, 8(%r10); mov %r10, %rbx; .cfi_escape 0x10, 3, 2, 0x73, 8\n"                      \
    "pop (%rbx); .cfi_def_cfa_offset 0; .cfi_escape 0x10, 16, 2, 0x73, 0\n"                        \
    "call *%r11; call doacross_ends\n"                                                             \
    "push (%rbx); .cfi_def_cfa_offset 8; .cfi_offset 16, -8\n"                                     \
    "mov %rbx, %r10; mov 8(%r10), %rbx; .cfi_restore 3\n"                                          \
    "movb $0, 16(%r10); ret\n"
#elif defined(__aarch64__)
#define NUMBER_AND_JUMP "hint 34; mov w9, .Lnumber; b .Lforward\n"
#define FORWARD                                                                                    \
    "sub sp, sp, 80; .cfi_def_cfa_offset 80; str x30, [sp, 64]; .cfi_offset 30, -16\n"             \
    "stp x0, x1, [sp]; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]; stp x6, x7, [sp, 48]\n"         \
    "mov w0, w9; bl doacross_begins; mov x16, x0; mov x9, x1\n"                                    \
    "ldp x0, x1, [sp]; ldp x2, x3, [sp, 16]; ldp x4, x5, [sp, 32]; ldp x6, x7, [sp, 48]\n"         \
    "ldr x30, [sp, 64]; .cfi_restore 30; add sp, sp, 80; .cfi_def_cfa_offset 0\n"                  \
    "cbnz x9, 1f; br x16\n"                                                                        \
    "1: stp x30, x19, [x9]; mov x19, x9\n"                                                         \
    ".cfi_escape 0x10, 30, 2, 0x83, 0; .cfi_escape 0x10, 19, 2, 0x83, 8\n"                         \
    "blr x16; bl doacross_ends\n"                                                                  \
    "mov x9, x19; ldp x30, x19, [x9]; .cfi_restore 30; .cfi_restore 19\n"                          \
    "strb wzr, [x9, 16]; ret\n"
#else
#define NUMBER_AND_JUMP ""
#define FORWARD ""
#endif

// clang-format off
__asm__(".pushsection .text\n"
        ".balign " TEXT(STAND_IN_SIZE) "\n"
        ".globl doacross_stand_ins\n"
        ".hidden doacross_stand_ins\n"
        ".type doacross_stand_ins, %function\n"
        "doacross_stand_ins:\n"
        ".cfi_startproc\n"
        ".set .Lnumber, 0\n"
        ".rept " TEXT(STAND_INS) "\n"
        NUMBER_AND_JUMP
        ".balign " TEXT(STAND_IN_SIZE) "\n"
        ".set .Lnumber, .Lnumber + 1\n"
        ".endr\n"
        ".Lforward:\n"
        FORWARD
        ".cfi_endproc\n"
        ".size doacross_stand_ins, . - doacross_stand_ins\n"
        ".popsection\n");
// clang-format on

void *gomp_doacross_stand_in(void *target)
{
    for (size_t i = 0; sizeof FORWARD > 1 && i < STAND_INS; i++) {
        if (!targets[i])
            targets[i] = target;
        if (targets[i] == target)
            return doacross_stand_ins[i];
    }
    return NULL;
}
