/* A second set of a thread's perf events, opened from outside its process. */
#pragma once

#include "backends/counters/plan.h"
#include "base/records/timeline_format.h"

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

struct sampled_counters;

/* Null if the plan has no perf event. Sets `error` to a negative errno if some failed to open. */
struct sampled_counters *sampled_counters_open(const struct sampled_events *events, int32_t thread,
                                               int *error);

/* Sets the counts of the events that could be read, also after the thread has ended. */
void sampled_counters_read(struct sampled_counters *counters, const struct sampled_events *events,
                           struct timeline_count counts[]);

void sampled_counters_close(struct sampled_counters *counters);
