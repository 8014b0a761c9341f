/* How many ranks a run had, and how many working threads each. */
#pragma once

#include "tools/report/read/catalog.h"
#include "tools/report/read/process.h"

/* The figures hold after run_size_finish(), and are 0 if no process was seen. */
struct run_size {
    uint32_t ranks; /* 1 without a launcher */
    /* Of the rank that has most: the largest OpenMP team, or else the application's threads that
     * worked at the same time. Processes of one rank that worked at the same time add up. */
    uint32_t threads;
    uint64_t cpus; /* those of each rank that was seen, summed */
    bool is_guess; /* the records fit another number of threads too */

    uint32_t tagged; /* by threads=N, which holds for a rank that had as many and no team */

    int32_t rank; /* whose processes are being gathered */
    uint64_t candidates;
    bool has_team;
    struct keyset names; /* of programs and regions */
    struct size_worker *workers;
    uint32_t worker_count;
    struct size_sum *sums; /* of short commands, by rank */
    uint32_t sum_count, sums_taken;
};

struct run_size run_size_start(const struct catalog_run *run);

/* These come first, by rank. */
void run_size_add_short_commands(void *size, struct process *sums);

/* Processes must come by rank, with their regions. */
void run_size_add(struct run_size *size, const struct process *process);
void run_size_finish(struct run_size *size);
