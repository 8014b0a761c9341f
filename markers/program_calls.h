/* The program's own system calls that concern the runtime: those that install a seccomp filter,
 * stop a thread's perf events, or fork. The hooks on prctl() and syscall() bring them here. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* Like syscall(), which sets errno. */
typedef long system_caller(long number, long a, long b, long c, long d, long e, long f);

#if defined(__x86_64__)
#define SECCOMP_NUMBER 317
#elif defined(__aarch64__)
#define SECCOMP_NUMBER 277
#else
#define SECCOMP_NUMBER SYS_seccomp
#endif

static inline bool program_call_forks(long number, long first)
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone && !(first & CLONE_VM);
}

static inline bool program_call_matters(long number, long first)
{
    return number == SECCOMP_NUMBER || program_call_forks(number, first) ||
           (number == SYS_prctl &&
            ((int)first == PR_SET_SECCOMP || (int)first == PR_TASK_PERF_EVENTS_DISABLE));
}

/* Makes such a call through `caller`. */
long program_call(system_caller *caller, long number, long a, long b, long c, long d, long e);

/* Around a fork that runs no fork handlers. */
void program_fork_begins(void);
void program_fork_ends(bool is_child);
