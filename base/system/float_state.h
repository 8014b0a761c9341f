/* The runtime's arithmetic is inexact, which must neither show in the application's floating-point
 * flags nor meet a trap that it has enabled. */
#pragma once

#include <stdint.h>

#include "base/compiler.h"

#if defined(__x86_64__)
enum { FLOAT_TRAP_BITS = 0x1f80 }; /* set while they are off */
#else
enum { FLOAT_TRAP_BITS = 0x9f00 };
#endif

struct float_state {
    uint64_t control, status;
};

/* Turns all traps off. Arithmetic on values in registers may be moved ahead of this. */
ALWAYS_INLINE struct float_state float_state_hold(void)
{
    struct float_state state = {0};
#if defined(__x86_64__)
    const uint32_t all_masked = FLOAT_TRAP_BITS;
    uint32_t word;
    __asm__ volatile("stmxcsr %0" : "=m"(word)::"memory");
    state.control = word;
    if (unlikely(~word & all_masked))
        __asm__ volatile("ldmxcsr %0" ::"m"(all_masked) : "memory");
#elif defined(__aarch64__)
    const uint64_t traps = FLOAT_TRAP_BITS;
    __asm__ volatile("mrs %0, fpcr; mrs %1, fpsr"
                     : "=r"(state.control), "=r"(state.status)::"memory");
    if (unlikely(state.control & traps))
        __asm__ volatile("msr fpcr, %0" ::"r"(state.control & ~traps) : "memory");
#endif
    return state;
}

/* A write is slow, and seldom needed: most programs have raised the flag themselves. */
ALWAYS_INLINE void float_state_restore(const struct float_state *state)
{
    const struct float_state now = float_state_hold();
#if defined(__x86_64__)
    const uint32_t word = (uint32_t)state->control;
    if (unlikely(now.control != word || (~word & FLOAT_TRAP_BITS)))
        __asm__ volatile("ldmxcsr %0" ::"m"(word) : "memory");
#elif defined(__aarch64__)
    if (unlikely(now.status != state->status || (state->control & FLOAT_TRAP_BITS)))
        __asm__ volatile("msr fpcr, %0; msr fpsr, %1" ::"r"(state->control), "r"(state->status)
                         : "memory");
#else
    (void)state, (void)now;
#endif
}

/* Flags and traps are put back when the enclosing block ends. The lock does the same. */
#define KEEP_FLOAT_STATE                                                                           \
    const struct float_state kept_float_state                                                      \
        __attribute__((cleanup(float_state_restore), unused)) = float_state_hold()
