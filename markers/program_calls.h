/* The program's own system calls that concern the runtime: those that install a seccomp filter, and
 * the one that stops a thread's perf events. The hooks on prctl() and syscall() bring them here. */
#pragma once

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

static inline bool program_call_matters(long number, long first)
{
    return number == SECCOMP_NUMBER ||
           (number == SYS_prctl &&
            ((int)first == PR_SET_SECCOMP || (int)first == PR_TASK_PERF_EVENTS_DISABLE));
}

/* Makes such a call through `caller`. */
long program_call(system_caller *caller, long number, long a, long b, long c, long d, long e);
