/* How much of a process's time goes to MPI. */
#pragma once

#include "tools/report/read/process.h"

/* A process's wall time, split into MPI calls and the rest. */
struct mpi_split {
    int32_t rank, pid;
    uint32_t threads;                  /* that called MPI; reduce/roles.h says whose times count */
    struct value time, computing, mpi; /* with an unfinished call so far */
    struct value init_and_finalize;    /* a part of `mpi` */
    /* What the efficiencies compare: its time outside MPI between MPI's start and end, for each of
     * `team` threads on average. It is `computing` if those are not known, and may be NAN. */
    double work;
    uint32_t team;
};

/* `threads` is 0 if the process has no MPI region. */
struct mpi_split mpi_split_of(const struct process *process);
