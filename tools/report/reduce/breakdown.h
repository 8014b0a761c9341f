/* The run and each region, split by thread, rank or host. Start with {0} and set the first two. */
#pragma once

#include "tools/report/read/report.h"
#include "tools/report/reduce/call_tree.h"

/* One thread's, rank's or host's part. */
struct share {
    uint32_t unit; /* id in `units` */
    uint64_t threads, calls;
    const char *loss;             /* why calls may be missing, or null */
    struct total time, self_time; /* a part for each thread */
    struct succession elapsed, elapsed_self;
    struct totals counts;
};

struct shares {
    struct share *items; /* all, or those with the least and the most time */
    uint32_t count, settled;
    struct total time;     /* a part for each unit: its elapsed time */
    uint32_t slowest_unit; /* who holds time.max */
};

struct breakdown {
    enum view_unit by;
    bool keep_all, has_ranks;
    struct keyset units;
    struct shares whole;
    struct shares *regions; /* by path */
    uint32_t region_count;
};

/* These two hold after breakdown_finish(). */
struct value share_time(const struct share *share);
struct value share_self_time(const struct share *share);

/* Add processes in order of rank. `events` is as for call_tree_add(). */
void breakdown_add(struct breakdown *breakdown, struct call_tree *tree,
                   const struct process *process, const uint32_t events[]);

/* Completes the spreads, and orders what is kept by unit. */
void breakdown_finish(struct breakdown *breakdown);
