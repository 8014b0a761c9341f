/* A run in the layout of likwid-perfctr, where a column is a hardware thread. */
#pragma once

#include <stdio.h>

#include "groups/file.h"
#include "groups/selection.h"
#include "pinning/cpu_list.h"
#include "tools/report/read/report.h"

struct likwid_layout {
    /* Each gets a column, in this order; threads that cannot run on any are left out. If it is
     * empty, the columns are those that the threads need. */
    struct cpu_list cpus;
    bool csv, markers, stats;
    bool by_rank; /* a column belongs to one rank */
    const char *cpu_name, *cpu_type;
    double interval; /* of a timeline, in seconds */
};

/* Each returns how many processes it reported, and says on stderr why a value is missing. */
uint32_t report_likwid(const struct report *report, const struct likwid_layout *layout);
uint32_t report_likwid_timeline(const struct report *report, const struct likwid_layout *layout);

struct likwid_question {
    const char *group;
    const char *event;                 /* or null */
    const struct group_metric *metric; /* or null */
    uint32_t column;
};

/* Values that come from no record: for the layout's CPUs, or in one column for a process. */
struct likwid_given {
    const struct selection *selection;
    int32_t pid;
    double seconds;
    /* False if the column takes no part; `value` is then NAN. */
    bool (*give)(void *context, const struct likwid_question *question, double *value);
    void *context;
};

void report_likwid_given(FILE *out, const struct likwid_layout *layout,
                         const struct likwid_given *given);
