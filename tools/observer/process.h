/* Follows live records, and writes each one's samples (base/records/timeline_format.h). */
#pragma once

#include "backends/counters/plan.h"
#include "base/records/live.h"

struct sampled_process;

/* Adds the record's writer to the list, unless it is there, has another sampler, or is not of
 * `rank`; -1 takes every rank. */
void sampled_process_add(struct sampled_process **list, const struct live_record *record,
                         int32_t rank, const struct plan *plan);

/* Samples every running thread, and drops the processes that have ended. */
void sampled_processes_sample(struct sampled_process **list, bool flush);

void sampled_processes_close(struct sampled_process **list);
