/* How many threads, or processes, worked at the same time. Those that compute are told by their CPU
 * time. That of sleepers is noise, so they are told by their lives. */
#pragma once

#include "tools/report/reduce/lives.h"

enum { WORKER_JOBS = 20 };

/* A marker region that took a notable part of a worker's life. */
struct worker_job {
    uint64_t name;      /* hashed */
    double from, until; /* Unix time */
};

/* A thread or a process. */
struct size_worker {
    struct life life;
    double seconds, cpu_time;
    double runnable;    /* with its waiting for a CPU, so that a busy machine changes nothing */
    int64_t id, parent; /* whoever started it */
    uint64_t kind;      /* sleepers add up only with their like: `tee` is no worker of `app` */
    bool may_be_idle;   /* it does not count for being alive */
    bool leads_team;    /* it does not just wait for those that it starts */
    /* Of a process: its longest worker's life, and whether its weight is of sleepers. */
    double crew_seconds, crew_middle;
    bool crew_sleeps;
    struct worker_job jobs[WORKER_JOBS];
    uint32_t job_count;

    bool waits, computes; /* found by workers_at_once() */
};

struct worker_count {
    double number;
    bool is_of_sleepers;
};

/* `sum` has the kind, number and mean life of processes whose starts are unknown. Adds them if they
 * lived so long that they must have been together, beside a process of their kind. */
void workers_add_forks(struct size_worker **workers, uint32_t *count,
                       const struct size_worker *sum);

/* Reorders and changes them. */
struct worker_count workers_at_once(struct size_worker *workers, uint32_t count);
