/* The metrics of the groups that records hold, and their values. Start with {0}. */
#pragma once

#include "groups/formula.h"
#include "tools/report/read/process.h"
#include "tools/report/reduce/totals.h"

struct recorded_group {
    char *name, *text;
    char *problem; /* why this version cannot read it, or some of its metrics */
    struct group parsed;
    char *event_names[GROUP_MAX_COUNTERS];
    int32_t events[GROUP_MAX_COUNTERS]; /* the bound event of each counter, or -1 */
};

struct metric {
    const struct recorded_group *group;
    const struct group_metric *definition;
    struct formula_step *steps; /* of its formula, which is so parsed only once */
    uint32_t step_count;
    char *key; /* its name; with its group's name or its unit where two would be the same */
    char *unit;
    char *label;        /* "KEY [UNIT]"; even empty brackets keep it apart from an event's name */
    uint32_t variables; /* a bit for each enum formula_variable that it reads */
    bool split;         /* in some process its events took turns on the hardware */
};

struct metric_set {
    bool of_sockets; /* it takes the metrics that read a socket's event, or else the others */
    struct recorded_group **groups;
    uint32_t group_count;
    struct keyset meanings; /* what two groups define alike is one metric */
    struct metric *items;
    uint32_t count;
    struct total inverse_clock, sockets, numa_domains; /* a part for each process */
};

void metrics_add(struct metric_set *set, const struct process *process);

/* One that can be bound while `set` stays as it is. That must be bound already, and outlast it. */
struct metric_set metrics_copy(const struct metric_set *set);

/* After the last metrics_add(): says which events the counts will be of. */
void metrics_bind_to_process(struct metric_set *set, const struct process *process);
void metrics_bind_to_names(struct metric_set *set, const struct keyset *event_names);

/* For one thread or region of the bound process. The coverage is that of the least covered input.
 */
struct value metric_of_counts(const struct metric *metric, const struct process *process,
                              const struct value counts[], double time);

/* For several: from the summed counts and the longest one's time. Unknown unless every input was
 * measured on every part. */
struct value metric_of_totals(const struct metric_set *set, const struct metric *metric,
                              const struct totals *counts, double time);
struct value metric_of_inputs(const struct metric_set *set, const struct metric *metric,
                              const struct value by_counter[], double time);

/* Why the group itself keeps one of its counters from being counted, or null. */
const char *metric_why_left_out(const struct metric *metric, uint32_t counter);

/* A variable of the formula that the records cannot supply, or null. */
const char *metric_lacking_variable(const struct metric_set *set, const struct metric *metric);

/* What the record calls the event of one of the group's counters. */
struct span metric_event_name(const struct metric *metric, uint32_t counter);

/* Advances `counter` to the first one from there on that the metric reads. */
bool metric_next_input(const struct metric *metric, uint32_t *counter);
