/* Where parallel time goes: to the slowest thread of an OpenMP construct, and to MPI. */
#pragma once

#include "tools/report/read/process.h"

struct construct_balance {
    const char *name;
    uint64_t threads, calls;
    const char *loss;      /* why calls may be missing, or null */
    struct total time;     /* a part for each thread; unknown for summed threads */
    double slowest, spare; /* sums over processes: of the most time, and of that less the mean */
    bool is_ragged;        /* the threads of a process differ in their number of calls */
};

/* How evenly threads share each construct, whatever its call paths. Start with {0}. */
struct balance {
    struct keyset names;
    struct construct_balance *constructs; /* by id in `names`, until they are sorted */
    uint32_t count;
};

void balance_add(struct balance *balance, const struct process *process);

/* Most time first. Nothing may be added afterwards. */
void balance_sort(struct balance *balance);

/* The share of the slowest threads' time that equal work within each process would save. NAN
 * where the threads cannot be compared. */
double balance_imbalance(const struct construct_balance *construct);

/* A process's wall time, split into MPI calls and the rest. */
struct mpi_split {
    int32_t rank, pid;
    uint32_t threads; /* that called MPI; the times are of the one that spent most there */
    struct value time, computing, mpi; /* with an unfinished call so far */
    struct value init_and_finalize;    /* a part of `mpi` */
};

/* `threads` is 0 if the process has no MPI region. */
struct mpi_split mpi_split_of(const struct process *process);
