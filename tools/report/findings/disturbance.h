/* What slowed a run from outside its own work: rivals for its CPUs, and the markers themselves.
 * Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/read/process.h"

/* Of a host's threads that had the same CPUs, the one that waited longest for a CPU. */
struct preemption {
    uint32_t *cpus;
    uint32_t cpu_count; /* 0 if they are unknown */
    uint32_t index;
    int32_t rank, pid;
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
