/* A child that a signal handler has forked may return into a marker. The marker's registers point
 * at the thread's state, which the kernel has wiped, and at the parent's record and perf pages,
 * which it has left out. So fork handlers put a copy of the state back, and blank pages in place of
 * the rest. The marker finishes on this *parent's copy*, which nothing reads, and the next one
 * finds the child's own state.
 *
 * Whatever changes the layout of a thread's state must hold the lock, so that no handler sees it
 * half done, and must leave such a copy as it is. */
#pragma once

#include <stdbool.h>

/* Before the handler that starts the child anew, whose mappings could take those places. */
void fork_in_marker_watch(void);

/* Around a fork that runs no handlers. */
void fork_in_marker_before(void);
void fork_in_marker_after(bool is_child);
