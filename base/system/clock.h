/* Timestamps, in ticks: the CPU's counter where it is steady, else nanoseconds.
 *
 * Clocks are read from the vDSO or the kernel, since a preloaded library may fake the C
 * library's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#include "base/compiler.h"

extern __attribute__((visibility("hidden"))) bool ticks_come_from_cpu;

/* Chooses the source, and starts measuring its rate. */
void ticks_start(void);

/* Measured anew whenever the time since ticks_start() has doubled, so that any span up to now
 * converts with an error of a few clock reads. */
double ticks_per_second(void);

/* 0 if the clock cannot be read. */
uint64_t clock_ns(clockid_t clock);

static inline uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

/* False if the program's seccomp filter forbids reading clocks. */
bool clock_is_allowed(void);

/* x86's time-stamp counter runs at the nominal frequency; Arm's timer has a rate of its own. */
ALWAYS_INLINE bool ticks_are_nominal_cycles(void)
{
#if defined(__x86_64__)
    return ticks_come_from_cpu;
#else
    return false;
#endif
}

/* Only where ticks_come_from_cpu. */
ALWAYS_INLINE uint64_t cpu_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/* If not, ticks_now() gives 0. */
ALWAYS_INLINE bool ticks_are_readable(void)
{
    return ticks_come_from_cpu || clock_is_allowed();
}

ALWAYS_INLINE uint64_t ticks_now(void)
{
    return likely(ticks_come_from_cpu) ? cpu_ticks() : clock_ns(CLOCK_MONOTONIC);
}
