/* What the rules gather from processes. Start with {0}, and add processes in order of rank. */
#pragma once

#include "tools/report/read/choice.h"

struct busy_thread {
    double start, end; /* Unix time */
    struct thread_id id;
};

/* The busy threads that were confined to the same CPUs. */
struct cpu_crowd {
    struct cpuset *cpus; /* null for a single thread, of which a large job has very many */
    struct busy_thread *threads;
    uint32_t count;
};

struct host_load {
    const char *name;
    uint32_t processes;
    struct cpuset listed;
    /* By CPU: the most seconds for which the run can have used it. NAN if nothing bounds them. */
    double *most_used;
    uint32_t cpu_count;
    double busiest_thread; /* seconds of CPU time */
    struct keyset crowd_names;
    struct cpu_crowd *crowds; /* by id in crowd_names */
    uint32_t crowd_count;
};

/* How a run loaded each host's CPUs, over all of its processes. */
struct host_loads {
    struct keyset names;
    struct host_load *hosts; /* by id in names */
    uint32_t count;
};

void host_loads_add(struct host_loads *loads, const struct process *process);
void host_loads_free(struct host_loads *loads);

/* Which ranks of a job left a record. */
struct rank_roll {
    int32_t size; /* the largest that any launch of the run had; 0 where no launcher told it */
    bool picked;  /* the user left ranks out, so none counts as missing */
    struct rank_ranges present, dead; /* ascending, and neither overlapping nor adjacent */
    struct keyset hosts_of_dead;
};

void rank_roll_add(struct rank_roll *roll, const struct process *process);
void rank_roll_free(struct rank_roll *roll);

/* The caller frees `items`. */
struct rank_ranges rank_roll_missing(const struct rank_roll *roll);

/* Times of threads or of ranks. */
struct spread {
    struct total time;
    int32_t fastest, slowest; /* a thread's index, or a rank */
    double wall;              /* of the slowest one's process */
};

struct uneven_region {
    const char *name;
    enum region_kind kind;
    struct spread team; /* in the process that lost most */
    int32_t team_rank, team_pid;
    uint32_t uneven_teams;
    struct spread ranks; /* of each rank's slowest thread */
};

/* Where threads or ranks got unequal work. */
struct unevenness {
    struct keyset names;
    struct uneven_region *regions; /* by id in names */
    uint32_t count;
    struct spread computing; /* of the ranks that have MPI regions */
    uint32_t processes;
};

void unevenness_add(struct unevenness *unevenness, const struct process *process);
void unevenness_free(struct unevenness *unevenness);

/* Of a host's threads that had the same CPUs, the one that waited longest for a CPU. */
struct preemption {
    uint32_t *cpus;
    uint32_t cpu_count; /* 0 if they are unknown */
    struct thread_id thread;
    double lost, time;
};

struct host_preemptions {
    struct keyset cpu_lists;
    struct preemption *items; /* by id in cpu_lists */
    uint32_t count;
};

struct short_region {
    const char *name;
    uint64_t calls;
    double time;
    double pair_cost, lost; /* `lost` on the thread that made most calls */
};

/* What slowed a run from outside its own work: rivals for its CPUs, and the markers. */
struct disturbance {
    struct keyset hosts;
    struct host_preemptions *preemptions; /* by id in hosts */
    uint32_t host_count;
    struct keyset short_names;
    struct short_region *short_regions; /* by id in short_names */
    uint32_t short_count;
};

void disturbance_add(struct disturbance *disturbance, const struct process *process);
void disturbance_free(struct disturbance *disturbance);
