/* How one process spent its threads' time, in the terms of perfrt-accounting(7). */
#pragma once

#include "tools/report/reduce/roles.h"

/* Within the whole window, or within a region. All but the first are sums over threads. */
struct spent {
    double elapsed;
    double mpi_outside, mpi_inside; /* of constructs */
    double held;                    /* of `waiting`: for other members' MPI calls */
    double stalled;                 /* for which whole teams stood for MPI; no sum over threads */
    double spans;                   /* from fork to join, of the outermost constructs */
    double joined;                  /* for which workers were in a team */
    double waiting, common_waiting; /* in constructs; the second is a part of the first */
    bool estimated;
};

/* For each of a process's threads on average. */
double spent_outside_mpi(const struct spent *spent);

struct spent_region {
    const char *name;
    struct spent spent;
    const char *problem; /* why that is not to be trusted, or null */
};

struct spending {
    bool has_mpi, has_openmp; /* the second only with teams of several threads */
    struct excuse problem;    /* why it is not known; then the rest means nothing */
    struct roles roles;
    uint32_t threads;
    struct spent whole;
    struct spent_region *regions; /* by name */
    uint32_t region_count;
    double foreign_cpu_time;        /* of threads that the model does not know */
    double cpu_time, lived, waited; /* of the others; the last for a CPU */
};

/* The process's `scratch` owns what it points to. */
struct spending spending_of(const struct process *process);

/* The part of a region's time that lies between MPI's start and end. */
double time_in_window(const struct process *process, const struct region *region);
