/* A child that shares the caller's memory and stack, runs one function and ends, while the calling
 * thread waits. It sends no SIGCHLD, and the program's wait() does not see it. Needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int helper_work(void *context);

/* Returns what `work` does, or a negative errno if the child could not be made: -ENOSYS under an
 * emulator that has no such children. With `shares_descriptors`, the child has the caller's table
 * of them, and otherwise a copy. Inside a helper, it makes another. */
int helper_process_run(helper_work *work, void *context, bool shares_descriptors);

/* Whether a child of any kind can come and go without harm. */
bool helper_process_may_start(void);

/* In a helper, the program's name under /proc, for which /proc/self will not do; otherwise null. */
const char *helper_process_parent(void);

/* Waiting for a helper is a context switch. The calling thread adds those to `*tally` from now on.
 */
void helper_process_count_switches(uint64_t *tally);
