/* What the rules gather from processes. Start with {0}, and add processes in order of rank. */
#pragma once

#include "tools/report/read/choice.h"
#include "tools/report/reduce/constructs.h"
#include "tools/report/reduce/lives.h"
#include "tools/report/reduce/parallel.h"

struct busy_thread {
    struct life life;
    struct thread_id id;
    float time, cpu_time, waited;
};

/* A host's threads that had the same CPUs. */
struct cpu_crowd {
    uint32_t first_cpu; /* in its host's `crowd_cpus` */
    uint32_t cpu_count; /* 0 if they are unknown */
    struct busy_thread *threads;
    uint32_t count;
    struct thread_id preempted; /* the one that waited longest for a CPU */
    bool waited_is_partial;
    double waited, lived;
};

struct host_load {
    const char *name;
    uint32_t processes;
    struct cpuset listed, shared;
    /* By CPU: the most seconds for which the run can have used it. NAN if nothing bounds them. */
    double *most_used;
    uint32_t cpu_count;
    double busiest_thread; /* seconds of CPU time */
    struct cpu_crowd *crowds;
    uint32_t *crowd_cpus; /* in one array, as a large job has a crowd for each thread */
    uint32_t crowd_count, crowd_cpu_count;
};

/* How a run loaded each host's CPUs, over all of its processes. */
struct host_loads {
    struct keyset names;
    struct host_load *hosts; /* by id in names */
    uint32_t count;
};

void host_loads_add(struct host_loads *loads, const struct process *process);

/* A rank's GPUs and CPUs, as its busiest program had them. */
struct gpu_use {
    int32_t rank, pid;
    const char *who, *host, *numbers, *addresses, *near, *cpus;
    double cpu_time;
    bool replaced, is_far, asked_for_near;
};

struct gpu_uses {
    struct gpu_use *items;
    uint32_t count;
};

void gpu_uses_add(struct gpu_uses *all, const struct process *process);

/* Which ranks of a job died. */
struct rank_roll {
    int32_t size; /* the largest that any launch of the run had; 0 where no launcher told it */
    struct rank_ranges dead; /* ascending, and neither overlapping nor adjacent */
    struct keyset hosts_of_dead;
};

void rank_roll_add(struct rank_roll *roll, const struct process *process);

/* Times of threads or of ranks. */
struct spread {
    struct total time;
    int32_t fastest, slowest; /* a thread's index, or a rank */
    double wall;              /* of the slowest one's process */
    double weighted, weight;  /* of ranks: the times by their threads, and those */
    struct {
        bool exists;
        int32_t rank;
        double time, wall, weight, end;
    } pending; /* the rank whose processes are still being added */
};

void spread_add(struct spread *spread, double time, int32_t who, double wall);

/* NAN where the process was cut off: who got further says nothing of how work was shared. */
double wall_of(const struct process *process);

bool loss_matters(double seconds, double wall);

/* None if `rank` is negative. */
struct rank_ranges one_rank(int32_t rank);

struct uneven_region {
    const char *name;
    enum region_kind kind;
    struct spread team; /* in the process that lost most */
    int32_t team_rank, team_pid;
    uint32_t uneven_teams;
    struct spread ranks; /* of each rank's elapsed time */
};

/* The seconds for which a rank's main thread was ready to run, but had no CPU. */
struct starvation {
    double all;
    double most_outside_mpi, likely_outside_mpi;
};

struct starvation starvation_of(const struct process *process, const struct mpi_split *split);

/* Where threads or ranks got unequal work. */
struct unevenness {
    struct keyset names;
    struct uneven_region *regions; /* by id in names */
    uint32_t count;
    struct spread computing;             /* of the ranks that have MPI regions */
    struct spread unstarved;             /* the same, had each always had a CPU */
    double starved, starved_outside_mpi; /* the most of any of those ranks */
    uint32_t processes;
};

void unevenness_prepare(const struct process *process); /* on any thread */
void unevenness_add(struct unevenness *unevenness, const struct process *process);
void unevenness_finish(struct unevenness *unevenness);

/* A new string such as " of rank 3 (the worst of 8)"; empty if the run has one process. */
char *name_team(const struct unevenness *all, int32_t rank, int32_t pid, uint32_t teams);

/* What waiting in a construct cost one process, in seconds. */
struct team_loss {
    struct team_account account;
    double waits[WAIT_KINDS], lost, wall;
    double starved;        /* the longest that a thread waited for a CPU */
    double most_true_work; /* of a thread, less its waiting for a CPU */
    struct spread work;
    double tasks;          /* a part of the work: those that ran within waits */
    struct total own_work; /* the rest */
    int32_t rank, pid;
};

/* The constructs in which that matters. */
struct team_losses {
    struct keyset names;     /* used once for each such process */
    struct team_loss *worst; /* by id in names */
    uint32_t count;
};

void team_losses_add(struct team_losses *all, const struct process *process);

struct short_region {
    const char *name;
    uint64_t calls;
    double time;
    double pair_cost, lost; /* `lost` on the thread that made most calls */
};

/* Regions that their own markers slow down. */
struct short_regions {
    struct keyset names;
    struct short_region *items; /* by id in names */
    uint32_t count;
};

void short_regions_add(struct short_regions *all, const struct process *process);

/* The thread that spent most time in calls on files, and other signs that I/O cost time. */
struct io_calls {
    bool timed; /* some thread has such regions */
    double seconds;
    struct thread_id thread;
    /* Without those: the seconds that a process's own bytes explain, and those bytes. */
    double in_kernel, moved, blocked, stored;
};

void io_calls_add(struct io_calls *worst, const struct process *process);

/* The events that are unavailable for one reason. */
struct outage {
    char *remedy;
    struct keyset events;
};

/* What a reader must know to trust a run's numbers, each thing said once. */
struct notes {
    uint64_t processes;
    struct keyset reasons;
    struct outage *outages; /* by id in `reasons` */
    uint32_t outage_count;
    struct keyset warnings, thread_problems, user_only, killed, running, naming_problems, ends;
    uint64_t unread_threads, adopted_threads, found_threads, folded_threads;
    uint64_t unmatched_ends, dropped_calls, dropped_threads, unsaved_bytes;
    struct keyset unsaved_causes, unseen_openmp, unseen_mpi;
    bool has_unseen_end;                         /* of a killed process */
    struct keyset estimated;                     /* events */
    struct keyset chosen_in_vain, their_reasons; /* unavailable events that the user named */
    uint64_t problem_threads;
    bool has_spawned;
    int32_t first_spawned;
    double lowest_coverage;
};

void notes_add(struct notes *notes, const struct process *process);
