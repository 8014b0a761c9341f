/* The time of several threads: those that follow one another add up, and of those side by side the
 * slowest counts. So it is the most that threads took of which no two overlapped. Processes follow
 * one another likewise, but different ranks never do: their hosts' clocks need not agree.
 * Start with {0}. Its size does not follow the number of ranks. */
#pragma once

#include "tools/report/read/process.h"

struct turn {
    double start, end;
    double seconds; /* that it took between those */
    uint64_t threads;
};

struct turns {
    struct turn *items;
    uint32_t count, capacity;
    uint32_t kept;  /* how many were left when it was last shortened */
    double settled; /* the moment of that; no turn fits between earlier ones any more */
};

struct succession {
    double seconds;   /* these two from succession_finish() */
    uint64_t threads; /* how many add up to it */
    bool estimated;   /* folded threads ran side by side, and their lives are not known */

    uint64_t start_unix_ns; /* this and the next four are of the process at hand */
    int32_t pid;
    struct turn life;
    int32_t rank;
    struct turns of_process;
    struct turns of_rank, slowest_rank, unranked;
    double slowest_seconds;
};

/* Adds the `seconds` that a thread took in a region, or with null in all. Processes must come by
 * rank and then by start. */
void succession_add(struct succession *succession, const struct process *process,
                    const struct thread *thread, const struct region *region, double seconds);

void succession_finish(struct succession *succession);

/* In place of that, for one that has only one process: its seconds. */
double succession_finish_process(struct succession *succession);

/* Its seconds, which are no better known than the same `parts`. */
struct value succession_time(const struct succession *succession, const struct total *parts);
