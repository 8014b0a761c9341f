/* A run's counts, summed by hardware thread. Start with its `layout`. */
#pragma once

#include "tools/report/render/likwid/likwid.h"
#include "tools/report/render/likwid/sockets.h"

/* What the threads of one column did. */
struct likwid_sum {
    struct totals counts; /* no part if none of them took part */
    double time;
    uint64_t calls;
};

/* By column; those beyond `count` are empty. */
struct likwid_row {
    struct likwid_sum *sums;
    uint32_t count;
};

struct likwid_run {
    const struct likwid_layout *layout;
    const struct likwid_given *given; /* null if the values come from records */
    struct keyset columns, events, region_names, group_names, notes;
    struct likwid_sockets sockets;
    struct likwid_row whole;
    struct likwid_row *regions; /* by the number of their name */
    struct metric_set *groups;  /* likewise; a set each, so that none hides another's metric */
    uint32_t region_count, group_count, processes;
    uint64_t start_unix_ns; /* of the first process */
    double end;             /* of the last, in seconds after that */
    double gigahertz;       /* NAN if the nominal clock is unknown */
};

void likwid_run_read(struct likwid_run *run, const struct report *report);
/* Makes only the columns and groups of run->given. */
void likwid_run_outline(struct likwid_run *run);
void likwid_run_free(struct likwid_run *run);

/* The column of a thread, or -1 if it has none. */
int32_t likwid_column_of(struct likwid_run *run, const struct process *process,
                         const struct thread *thread);

/* Adds counts of the process's events to a column's sum, and returns that. */
struct likwid_sum *likwid_row_add(struct likwid_run *run, struct likwid_row *row, uint32_t column,
                                  const struct process *process, const struct value counts[]);
void likwid_row_free(struct likwid_row *row);

/* Null if no thread of the column took part. */
const struct likwid_sum *likwid_sum_at(const struct likwid_row *row, uint32_t column);

/* These give NAN for a null sum, and if any of its threads lacks a value. */
double likwid_count(const struct metric_set *group, uint32_t counter, const struct likwid_sum *sum);
double likwid_metric(const struct metric_set *group, uint32_t metric, const struct likwid_sum *sum);

/* A new string: the metric's name with its unit. */
char *likwid_metric_name(const struct group_metric *definition);

/* Says on stderr what is missing or estimated. */
void likwid_run_explain(const struct likwid_run *run);
