/* A run's wall time and CPU time, from the kernel's accounts and not only from what the runtime
 * saw, and each host's memory. Start with {0}, and add the accounts before the processes. */
#pragma once

#include "tools/report/reduce/census.h"
#include "tools/report/reduce/lives.h"

/* The accounts of commands, or of first processes: those without a rank, and those with one. */
struct trees {
    double seconds[2];
    uint32_t count[2];
    bool partial, failed;
};

struct host_memory {
    struct value processes;       /* the most that they are known to have had together */
    struct value sum_of_peaks;    /* of those that lived at the same time */
    double largest, kernels_peak; /* of one process; the latter from the commands' accounts */
    struct value resident, swapped, used, limit; /* the observer's */
    const char *limited_by;                      /* "memory" or "cgroup"; null without a limit */
    struct total peaks, major_faults;
    double most_swapped; /* of one process, as it ended */
    struct life *lives;  /* until account_finish() */
    uint32_t life_count;
};

struct host_account {
    const char *name;
    struct trees commands, firsts;
    int32_t command_pid;
    double rows, observed; /* seconds: in the threads' rows, and in the observer's account */
    enum { OBSERVER_NONE, OBSERVER_DONE, OBSERVER_RUNS, OBSERVER_KILLED } observer;
    bool observed_in_part;
    bool has_processes, has_outsiders, still_runs; /* outsiders are no children of a command */
    struct host_memory memory;
};

/* Reasons, or null. */
struct lacking_records {
    const char *processes, *accounts;
    bool ranks; /* which no account need hold */
};

struct account {
    struct lacking_records lacks;
    struct census census;
    struct value overhang;    /* for how long work went on after the commands had ended */
    struct tallies of_kernel; /* the commands' */
    double record_bytes;
    struct value time, cpu_time, unrecorded; /* from account_finish() */
    struct keyset host_names;
    struct host_account *hosts; /* by id in host_names */
    uint32_t host_count;
    uint64_t commands, firsts;
    struct time_span of_commands, of_ranks_commands, of_records;
    bool first_unfinished, has_outsiders;
    uint64_t unknown_rows, lost_rows; /* without CPU time: as it was not counted, or by a kill */
    double unrecorded_in_ranks; /* at least: their first processes' accounts, less their rows */
    struct tallies observed;    /* of the observers */
    struct keyset warnings;     /* of the accounts */
};

/* Takes an account, or a process. */
void account_add(struct account *account, const struct process *process);

/* Set `lacks` first. */
void account_finish(struct account *account);

/* Of its limit, which it must have: "host" or "cgroup". */
const char *host_memory_owner(const struct host_memory *memory);

/* The share of its limit that was in use, by anybody; NAN if that is unknown. */
double host_memory_pressure(const struct host_memory *memory);
