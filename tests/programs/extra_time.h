/* A busy machine charges a thread more CPU time than its work takes: a hypervisor stops it, or it
 * spins for another that waits for a CPU. These measure that extra, by which tests widen a bound.
 */
#pragma once

#include "tests/programs/scenario.h"

#include <fcntl.h>

static int64_t extra_ns;

static inline void note_extra(int64_t charged_ns, int64_t work_ms)
{
    if (charged_ns > work_ms * 1000000)
        __atomic_fetch_add(&extra_ns, charged_ns - work_ms * 1000000, __ATOMIC_RELAXED);
}

/* How long the calling thread has waited for a CPU; 0 if the kernel does not tell. */
static inline int64_t queued_ns(void)
{
    char text[128] = "";
    const int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    const char *field = read(fd, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;

    close(fd);
    return field ? strtoll(field, NULL, 10) : 0;
}

/* Between two switches, markers count elapsed time, which unlike the thread's CPU clock includes
 * what a hypervisor takes. */
static inline void burn_noting_extra(int64_t ms)
{
    const int64_t start = clock_ns(CLOCK_MONOTONIC), queued_before = queued_ns();

    burn_ms(ms);
    const int64_t queued = queued_ns() - queued_before;
    note_extra(clock_ns(CLOCK_MONOTONIC) - start - queued, ms);
}

/* For work that also sleeps or waits, on any number of threads. */
static inline void run_noting_extra(void (*work)(void), int64_t work_ms)
{
    const int64_t start = clock_ns(CLOCK_PROCESS_CPUTIME_ID), noted = extra_ns;

    work();
    note_extra(clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start - (extra_ns - noted), work_ms);
}
