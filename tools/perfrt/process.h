/* Follows live records, and writes each one's samples (base/records/timeline_format.h). */
#pragma once

#include <stdbool.h>

#include "backends/counters/plan.h"
#include "base/records/live.h"
#include "base/records/timeline_format.h"

struct sampled_process;

/* Adds the record's writer to the list, unless it is there, has another sampler, or is not of
 * `rank`; -1 takes every rank. */
void sampled_process_add(struct sampled_process **list, const struct live_record *record,
                         int32_t rank, const struct plan *plan);

/* Samples every running thread, and drops the processes that have ended. */
void sampled_processes_sample(struct sampled_process **list, bool flush);

void sampled_processes_close(struct sampled_process **list);

/* ---- counters.c: a second set of a thread's perf events, opened from outside its process. */

/* What the sampler knows of one of a record's events. */
struct sampled_event {
    enum event_source source; /* SOURCE_NONE if it is not sampled */
    int32_t planned;          /* its position in the plan's list, or -1 */
    int32_t column;
    bool user_only;
};

struct sampled_events {
    const struct plan *plan;
    struct sampled_event items[TIMELINE_MAX_EVENTS];
    uint32_t count;
};

/* One for each set of the plan. Null if it has no perf event. Sets `error` to a negative errno if
 * some failed to open. */
struct sampled_set *sampled_counters_open(const struct sampled_events *events, int32_t thread,
                                          int *error);

/* Sets the counts of the events that could be read, also after the thread has ended. */
void sampled_counters_read(struct sampled_set *sets, const struct sampled_events *events,
                           struct timeline_count counts[]);

void sampled_counters_close(struct sampled_set *sets, const struct sampled_events *events);
