#include "preload/fork_calls.h"

#include "base/compiler.h"
#include "base/elf/symbols.h"

/* Each has the body as its third argument. */
static const char *const ENTRIES[] = {"__kmpc_fork_call", "__kmpc_fork_call_if"};

/* A process may hold several runtimes, and each entry of each needs a stand-in of its own. */
#define STAND_INS 16
#define STAND_IN_SIZE 32
#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)
#define FOR_ASSEMBLY __attribute__((used, visibility("hidden")))

FOR_ASSEMBLY THREAD_LOCAL const void *fork_calls_body;
FOR_ASSEMBLY uintptr_t fork_calls_targets[STAND_INS];
extern __attribute__((visibility("hidden"))) char fork_calls_stand_ins[STAND_INS][STAND_IN_SIZE];

/* C could not pass on the variable arguments, nor keep the return address, which OMPT shows. */
#if defined(__x86_64__)
#define NOTE_AND_JUMP                                                                              \
    "endbr64\n"                                                                                    \
    "mov fork_calls_body@gottpoff(%rip), %r11\n"                                                   \
    "mov %rdx, %fs:(%r11)\n"                                                                       \
    "jmp *fork_calls_targets + .Ltarget(%rip)\n"
#elif defined(__aarch64__)
#define NOTE_AND_JUMP                                                                              \
    "hint 34\n" /* bti c */                                                                        \
    "mrs x16, tpidr_el0\n"                                                                         \
    "adrp x17, :gottprel:fork_calls_body\n"                                                        \
    "ldr x17, [x17, :gottprel_lo12:fork_calls_body]\n"                                             \
    "str x2, [x16, x17]\n"                                                                         \
    "adrp x16, fork_calls_targets + .Ltarget\n"                                                    \
    "ldr x16, [x16, :lo12:fork_calls_targets + .Ltarget]\n"                                        \
    "br x16\n"
#else
#define NOTE_AND_JUMP ""
#endif

// clang-format off
__asm__(".pushsection .text\n"
        ".balign " TEXT(STAND_IN_SIZE) "\n"
        ".globl fork_calls_stand_ins\n"
        ".hidden fork_calls_stand_ins\n"
        ".type fork_calls_stand_ins, %function\n"
        "fork_calls_stand_ins:\n"
        ".cfi_startproc\n"
        ".set .Ltarget, 0\n"
        ".rept " TEXT(STAND_INS) "\n"
        NOTE_AND_JUMP
        ".balign " TEXT(STAND_IN_SIZE) "\n"
        ".set .Ltarget, .Ltarget + 8\n"
        ".endr\n"
        ".cfi_endproc\n"
        ".size fork_calls_stand_ins, . - fork_calls_stand_ins\n"
        ".popsection\n");
// clang-format on

bool fork_calls_are_in(const object *loaded)
{
    return sizeof NOTE_AND_JUMP > 1 && symbols_entry_in(loaded, ENTRIES[0]);
}

/* Null once all are taken. `entry` may be a stand-in already. */
static void *stand_in_for(uintptr_t entry)
{
    for (size_t i = 0; i < STAND_INS; i++) {
        if (!fork_calls_targets[i])
            fork_calls_targets[i] = entry;
        if (entry == fork_calls_targets[i] || entry == (uintptr_t)fork_calls_stand_ins[i])
            return fork_calls_stand_ins[i];
    }
    return NULL;
}

void fork_calls_each_stand_in(const object *runtime, stand_in_visitor *visit, void *context)
{
    for (size_t i = 0; i < COUNT_OF(ENTRIES); i++) {
        const Elf64_Sym *symbol = symbols_entry_in(runtime, ENTRIES[i]);
        void *stand_in = symbol ? stand_in_for(runtime->dlpi_addr + symbol->st_value) : NULL;
        if (stand_in)
            visit(ENTRIES[i], stand_in, context);
    }
}

const void *fork_calls_take_body(void)
{
    const void *body = fork_calls_body;
    fork_calls_body = NULL;
    return body;
}
