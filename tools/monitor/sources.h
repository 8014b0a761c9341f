/* The counts of CPUs or of a process, wherever each comes from. */
#pragma once

#include <stddef.h>

#include "backends/counters/plan.h"
#include "backends/events/events.h"
#include "tools/monitor/perf_sets.h"
#include "tools/monitor/places.h"
#include "tools/monitor/process_usage.h"
#include "tools/monitor/tally.h"

/* A *unit* is one of the CPUs, or the process. */
struct sources {
    const struct places *places;
    struct plan *plan;
    uint32_t unit_count;
    struct open_set *sets; /* unit after unit */
    bool from_proc[EVENTS_MAX];
    struct process_usage process;
    bool may_lack_threads;
};

/* Builds the plan from its list. Returns 0 or a negative errno; close it in any case. */
int sources_open(struct sources *sources, const struct places *places, struct plan *plan);

/* Returns whether the process has ended. */
bool sources_poll(struct sources *sources);

/* The same, and fills in a tally for each event, unit after unit. */
bool sources_read(struct sources *sources, struct tally tallies[]);

void sources_close(struct sources *sources);

/* ---- cpu_time.c */

/* Sets every `stride`th tally, one for each CPU, in nanoseconds. */
void cpu_time_read(const struct places *places, struct tally tallies[], size_t stride);

/* ---- refusal.c */

/* No note if this process may count on CPUs. */
struct excuse refusal_of_cpus(uint32_t cpu);

/* `error` is from opening the event. */
struct excuse refusal_on_cpu(const struct event *event, int error, uint32_t cpu);
struct excuse refusal_on_process(const struct event *event, int error);
