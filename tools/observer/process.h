/* Follows live records, and writes each one's samples (base/records/timeline_format.h). */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "backends/counters/plan.h"
#include "base/compiler.h"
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

/* ---- sample_file.c: the file that takes one process's samples (base/records/timeline_format.h).
 */

struct sample_file {
    char path[PATH_MAX];
    FILE *out; /* null if it cannot be written, or another sampler does it */
};

/* Creating the file decides which sampler takes a process that several see. Rows may follow at
 * once: room is left for the header. */
bool sample_file_create(struct sample_file *file);

void sample_file_put_header(const struct sample_file *file, const struct timeline_header *header);
PRINTF(2, 3) void sample_file_add_problem(const struct sample_file *file, const char *format, ...);

/* Warns if something was not written. */
void sample_file_close(struct sample_file *file);
