/* What the record says about the process as a whole. Every call needs the lock. */
#pragma once

#include "backends/counters/plan.h"
#include "base/records/format.h"
#include "base/records/run.h"
#include "groups/selection.h"

/* Starts the record with the process's identity and settings. Null without memory. */
struct record_header *record_begin(const struct run *run);

/* Before any thread is added. */
void record_describe_plan(struct record_header *header, const struct plan *plan);

void record_describe_groups(const struct selection *selection);
