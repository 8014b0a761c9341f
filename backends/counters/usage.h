/* The kernel's own bookkeeping of a thread: CPU time, switches and faults, as snapshot slots.
 *
 * Perf events would not do: for an ordinary user they show no switches, and miss the faults in
 * kernel mode. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/plan.h"
#include "base/records/handover.h"

/* The calling thread's switches and faults. */
bool usage_read_counts(uint64_t slots[USAGE_SLOTS]);

/* Of a thread of this process, 0 being the caller; 0 if it has ended or cannot be read. */
uint64_t usage_cpu_ns(int32_t tid);

/* The sums over all threads of the process but the caller, known to perfrt or not, ended or not. */
bool usage_read_others(uint64_t slots[USAGE_SLOTS]);

/* These read some figures of any thread of this process. In the first two, 0 is the caller. */

/* Its CPU time, and the samples that divide it. */
bool usage_read_cpu(int32_t tid, struct task_figures *figures);

/* Its switches and faults. Another thread's come from /proc. */
bool usage_read_switches(int32_t tid, struct task_figures *figures);

/* The nanoseconds for which it was ready to run but had no CPU, from /proc. */
bool usage_read_waiting(int32_t tid, uint64_t *ns);

/* A lower bound of the time since its creation, from /proc; at most 10 ms too low. */
bool usage_read_age(int32_t tid, uint64_t *ns);

/* Adds what the plan asks for of the difference between two readings. */
void usage_add_difference(const struct plan *plan, uint64_t *columns,
                          const struct task_figures *from, const struct task_figures *to);

/* Adds the columns that usage_read_counts() feeds. */
void usage_count_columns(const struct plan *plan, struct record_columns *columns);
