/* How a run loaded each host's CPUs, over all of its processes. Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/read/process.h"

struct busy_thread {
    double start, end; /* Unix time */
    uint32_t index;
    int32_t rank, pid;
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

struct host_loads {
    struct keyset names;
    struct host_load *hosts; /* by id in names */
    uint32_t count;
};

void host_loads_add(struct host_loads *loads, const struct process *process);
void host_loads_free(struct host_loads *loads);
