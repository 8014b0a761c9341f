/* The kernel's own bookkeeping of a thread: CPU time, switches and faults, as snapshot slots. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/plan.h"

/* The calling thread's switches and faults. */
bool usage_read_counts(uint64_t slots[USAGE_SLOTS]);

/* Of a thread of this process, 0 being the caller; 0 if it has ended or cannot be read. */
uint64_t usage_cpu_ns(int32_t tid);

/* The sums over all threads of the process but the caller, known to perfrt or not, ended or not. */
bool usage_read_others(uint64_t slots[USAGE_SLOTS]);

/* The nanoseconds for which a thread of this process was ready to run but had no CPU. */
bool usage_read_waiting(int32_t tid, uint64_t *ns);

/* What the plan asks for, of any thread of this process; `tid` 0 is the caller. The columns that
 * could not be read are added to `missing`. The second reads switches and faults, and says whether
 * it did. */
void usage_read_time(const struct plan *plan, int32_t tid, uint64_t slots[USAGE_SLOTS],
                     struct record_columns *missing);
bool usage_read_events(const struct plan *plan, int32_t tid, uint64_t slots[USAGE_SLOTS],
                       struct record_columns *missing);

/* Adds the columns that usage_read_counts() feeds. */
void usage_count_columns(const struct plan *plan, struct record_columns *columns);

/* Adds to `columns` all that is known of a thread which never had counters. */
void usage_add_whole_life(const struct plan *plan, int32_t tid, uint64_t *columns,
                          struct record_columns *missing);
