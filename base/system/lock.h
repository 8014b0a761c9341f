/* The runtime's one lock, for slow paths only. It is recursive, and its holder takes no
 * asynchronous signal, so a handler can neither deadlock on it nor jump out from under it.
 * Releasing it puts back the floating-point flags and traps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void lock_take(void);
void lock_release(void);

/* True when the runtime has called a library that calls back into it. */
bool lock_is_mine(void);

/* For the holder. False only if the program's seccomp filter forbids that. */
bool lock_blocks_signals(void);

/* After sandbox_add(), without the lock: waits until no thread has yet to unblock its signals by a
 * call that the new filter forbids. */
void lock_await_unblocking(void);

static inline void lock_release_at_end(const bool *unused)
{
    (void)unused;
    lock_release();
}

/* Holds the lock until the enclosing block ends. */
#define LOCKED                                                                                     \
    const bool lock_held __attribute__((cleanup(lock_release_at_end), unused)) = (lock_take(), true)

/* How often the calling thread has slept until the lock was free. */
uint32_t lock_sleeps(void);
