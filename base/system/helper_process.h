/* A child that shares the caller's memory and stack, runs one function and ends, while the calling
 * thread waits. It sends no SIGCHLD, and the program's wait() does not see it. Needs the lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

typedef int helper_work(void *context);

/* Returns what `work` does, or a negative errno if the child could not be made: -ENOSYS under an
 * emulator that has no such children. With `shares_descriptors`, the child has the caller's table
 * of them, and otherwise a copy. Inside a helper, it makes another. */
int helper_process_run(helper_work *work, void *context, bool shares_descriptors);

/* Whether a child of any kind can come and go without harm. */
bool helper_process_may_start(void);

/* Waits for such a child. False if that failed. */
bool helper_process_await(long child);

/* One that outlived its thread would be a stranger to the next program, or to this one's reaper. So
 * while the process is about to end or be replaced, other threads get -ECANCELED. This one call
 * needs no lock. */
void helper_processes_reserve_for_caller(bool reserves);

/* Takes the helpers out of what getrusage() has said of the children. */
void helper_processes_leave_out(struct rusage *children);

/* A number that grows whenever the program has waited for a child of its own. The next program's
 * will be higher by `*of_helpers`, which may be null. */
uint64_t helper_processes_mark_of_children(uint64_t *of_helpers);

/* In a helper, the program's name under /proc, for which /proc/self will not do; otherwise null. */
const char *helper_process_parent(void);

/* Waiting for a helper is a context switch. The calling thread adds those to `*tally` from now on.
 */
void helper_process_count_switches(uint64_t *tally);
