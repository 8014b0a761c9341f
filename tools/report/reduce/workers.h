/* How many threads, or processes, worked at the same time. Those that compute are told by their CPU
 * time. That of sleepers is noise, so they are told by their lives. */
#pragma once

#include "tools/report/reduce/lives.h"

enum { WORKER_JOBS = 20 };

/* A marker region that took a notable part of a worker's life. */
struct worker_job {
    const struct key *name;
    double from, until; /* Unix time */
};

/* A thread or a process. */
struct size_worker {
    struct life life;
    double seconds, cpu_time;
    double runnable;    /* with its waiting for a CPU, so that a busy machine changes nothing */
    bool lacks_waiting; /* which is unknown of brief threads */
    int64_t id, parent; /* whoever started it */
    uint32_t kind;      /* sleepers add up only with their like: `tee` is no worker of `app` */
    bool may_be_idle;   /* it does not count for being alive */
    double sum_seconds; /* of forks that are only summed: for how long so many lived in all */
    bool leads_team;    /* it does not just wait for those that it starts */
    /* Of a process: its longest worker's life, and whether its weight is of sleepers. */
    double crew_seconds;
    bool crew_sleeps;
    struct worker_job jobs[WORKER_JOBS];
    uint32_t job_count;

    uint32_t summed; /* how many threads it stands for, if only their sums are known */
    bool is_guess;   /* its weight, or whether it counts */

    /* Found by workers_at_once(). One that waits stands for its children before its own parent. */
    bool waits, computes;
    double busiest_child;
};

struct worker_count {
    double number;
    bool is_of_sleepers;
    bool is_guess; /* the records fit another number too */
};

/* `sum` stands for forks in the longest stretch in which most of them lived. Shares them among the
 * processes of their kind that lived then. */
void workers_add_forks(struct size_worker **workers, uint32_t *count,
                       const struct size_worker *sum);

/* Reorders and changes them. */
struct worker_count workers_at_once(struct size_worker *workers, uint32_t count);
