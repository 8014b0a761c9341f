#include "wrappers/mpi/jumps.h"

#include <setjmp.h>
#include <string.h>

#include "base/system/lock.h"
#include "wrappers/calls.h"
#include "wrappers/mpi/ledger.h"

/* A jump buffer has the stack pointer at the same place in glibc and musl. glibc scrambles it. */
#if defined(__x86_64__)
enum { STACK_AT = 6, ROTATION = 17 };
#define READ_STACK "mov %%rsp, %0"
#else
enum { STACK_AT = 13, ROTATION = 64 };
#define READ_STACK "mov %0, sp"
#endif

static uintptr_t unrotated(uintptr_t word)
{
    return word >> ROTATION % 64 | word << (64 - ROTATION);
}

/* A buffer that is filled here shows the key. */
static NOINLINE uintptr_t stack_in(const uintptr_t *buffer)
{
    jmp_buf own;
    uintptr_t stack, stored;
    (void)_setjmp(own);
    __asm__ volatile(READ_STACK : "=r"(stack));
    memcpy(&stored, (const uintptr_t *)own + STACK_AT, sizeof stored);
    return stored == stack ? buffer[STACK_AT]
                           : unrotated(buffer[STACK_AT]) ^ unrotated(stored) ^ stack;
}

static void leave_calls(const void *buffer)
{
    const struct thread *const thread = current_thread;
    if (!thread->call_count || thread_is_busy(thread) ||
        !(thread->calls[thread->call_count - 1].families & CALL_MPI))
        return;
    KEEP_ERRNO;
    const void *const stack = (const void *)stack_in(buffer);
    const enum mpi_step step = mpi_latest_step;
    const bool may_have_received = (step >= STEP_ONE && step <= STEP_SOME) ||
                                   (step >= STEP_MRECV && step <= STEP_SENDRECV_REPLACE);
    if (!call_is_within(CALL_MPI, (struct call_place){stack, stack}) && may_have_received)
        ledger_lose(NULL, "a longjmp has left an MPI call");
}

static const char names[][16] = {"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"};
static void (*targets[COUNT_OF(names)])(void *, int);

#define DEFINE_JUMP(number)                                                                        \
    static void jump_##number(void *buffer, int value)                                             \
    {                                                                                              \
        leave_calls(buffer);                                                                       \
        targets[number](buffer, value);                                                            \
    }
DEFINE_JUMP(0)
DEFINE_JUMP(1)
DEFINE_JUMP(2)
DEFINE_JUMP(3)

static void *find_jump(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (name[0] == names[i][0] && !strcmp(name, names[i]))
            return (void *)&targets[i];
    return NULL;
}

static void *wrap_jump(void *known, void *target, const object *importer,
                       const struct import *import)
{
    (void)importer;
    const size_t number = (size_t)((void **)known - (void **)targets);
    if (!targets[number])
        targets[number] = target;
    void *const wrappers[] = {jump_0, jump_1, jump_2, jump_3};
    return targets[number] == target && import->kind != IMPORT_DATA ? wrappers[number] : NULL;
}

static void ignore(void *known)
{
    (void)known;
}

const struct redirection mpi_jumps = {.find = find_jump, .wrapper = wrap_jump, .missed = ignore};
