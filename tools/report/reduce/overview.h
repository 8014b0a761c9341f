/* A run reduced to what people read. Its size follows the number of programs and call paths, not
 * that of processes, of which it keeps the busiest few. */
#pragma once

#include "tools/lib/quantity.h"
#include "tools/report/read/coverage.h"
#include "tools/report/reduce/account.h"
#include "tools/report/reduce/breakdown.h"
#include "tools/report/reduce/constructs.h"
#include "tools/report/reduce/efficiency.h"
#include "tools/report/reduce/ending.h"
#include "tools/report/reduce/gaps.h"
#include "tools/report/reduce/mpi_calls.h"
#include "tools/report/reduce/parallel.h"
#include "tools/report/reduce/profile.h"
#include "tools/report/reduce/run_size.h"
#include "tools/report/reduce/sockets.h"
#include "tools/report/reduce/time_split.h"

struct overview_event {
    const char *name;
    char *unit; /* empty for a count or a time */
    enum quantity_kind kind;
    bool available; /* in some process */
};

/* Sums over processes. */
struct process_sums {
    uint64_t processes, threads;
    uint64_t incomplete; /* processes that were killed or still run */
    double cpu_time;     /* as far as it is known */
    struct total time, thread_time;
    struct succession elapsed; /* of `thread_time` */
    struct totals counts;
};

struct kept_process {
    struct process *process; /* without its regions */
    uint32_t *events;        /* the overview's number for each of its events */
    double load, cpu_time;
};

/* Commands too short for a record each. They are in the run's counts and tallies, but count neither
 * as processes nor as threads. */
struct short_commands {
    uint64_t commands;
    double cpu_time; /* as far as it is known */
    bool has_unread; /* some were killed, and not seen to their end */
    struct keyset names;
    struct short_program {
        const char *name;
        uint64_t commands;
        struct total time, cpu_time;
        struct totals counts;
    } * programs; /* by id in `names` */
    uint32_t program_count;
};

/* The threads that have their process's whole CPU list, and no slot. */
struct confinement {
    uint64_t threads;
    uint64_t lone_mains; /* of those, the only threads of their processes */
    struct total sizes;  /* of their lists */
    struct cpuset cpus;
    struct cpuset *by_host; /* by id in the overview's `hosts` */
    uint32_t host_count;
    bool shared; /* some CPU of a host is in two threads' lists */
};

struct overview {
    bool keep_all, flat;
    char *command; /* that of `perfrt run`, or else of the first process */
    uint64_t first_start;
    struct account account;
    struct gaps gaps;
    struct catalog_damage *damages;
    uint32_t damage_count;
    struct keyset replaced; /* by host and id: a process's use is odd while it is within an exec */
    uint64_t execs;         /* records of `all` that go on with an earlier one's process */
    struct ending ending;
    struct time_split split;
    int32_t last_rank; /* the highest that was read */
    int64_t ranks_read;
    struct rank_ranges missing_ranks;
    struct run_size size;
    struct short_commands shorts;
    struct keyset hosts, settings, event_names, program_names;
    struct overview_event *events; /* by id in event_names */
    uint32_t event_count;
    struct metric_set metrics;
    struct process_sums all;
    struct process_sums *programs; /* by id in program_names */
    uint32_t program_count;
    uint64_t placements[PLACEMENT_APPLICATION + 1];
    struct confinement confined; /* of those with no placement */
    struct cpuset pinned_cpus;
    struct kept_process *kept; /* in the catalog's order */
    uint32_t kept_count;
    const char *loss; /* the first process_loss() */
    bool lacks_threads;
    struct call_tree regions;
    bool has_workers_at_root; /* as in version 1, not under their master's path */
    struct profile profile;
    struct breakdown breakdown; /* only with --by */
    struct construct_list constructs;
    struct mpi_split *splits; /* of the processes that have MPI regions */
    uint32_t split_count;
    struct mpi_calls mpi;
    struct efficiencies efficiencies;
    struct tallies tallies; /* of the processes */
    struct socket_results sockets;
};

/* Who else is to see each process whole, as in catalog_read_prepared(). */
struct onlooker {
    process_preparer *prepare;
    process_visitor *visit;
    void *context;
};

/* `onlooker` may be null. */
void overview_read(struct overview *overview, const struct report *report,
                   const struct onlooker *onlooker);

/* What their metrics divide by. */
double process_sums_elapsed(const struct process_sums *sums);

/* 0 if there is nothing to report. */
uint64_t overview_records(const struct overview *overview);

/* A new string such as "1.20 s wall time, 9.31 s CPU time; 8 threads in 2 processes on n01". */
char *overview_extent(const struct overview *overview);

/* A new string of those PERFRT_* assignments that shaped the measurement. */
char *overview_settings(const struct overview *overview);

/* The first input of a metric that no process has; empty if there is none. */
struct span overview_lacking_input(const struct overview *overview, const struct metric *metric);

/* The same as a new sentence, or null. */
char *overview_why_lacking(const struct overview *overview, const struct metric *metric);
bool overview_has_metrics(const struct overview *overview);
