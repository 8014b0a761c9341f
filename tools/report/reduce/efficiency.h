/* The POP efficiencies: which share of the CPUs' time was useful, and where the rest went. */
#pragma once

#include "tools/report/read/process.h"

enum efficiency_factor {
    EFFICIENCY_PARALLEL,
    EFFICIENCY_MPI, /* the product of the next two */
    EFFICIENCY_LOAD_BALANCE,
    EFFICIENCY_COMMUNICATION,
    EFFICIENCY_OPENMP, /* the product of the next three */
    EFFICIENCY_OPENMP_SERIAL,
    EFFICIENCY_OPENMP_LOAD_BALANCE,
    EFFICIENCY_OPENMP_SCHEDULING,
    EFFICIENCY_FACTORS
};

/* Of the run, or of a region. */
struct efficiency {
    struct value factors[EFFICIENCY_FACTORS]; /* from 0 to 1; meaningless if one does not apply */
    /* The seconds that it would be shorter by with a factor at 1; only for those that are no
     * product. */
    struct value savings[EFFICIENCY_FACTORS];
    struct value elapsed;
    struct value idle; /* the workers' seconds that make the serial part */
};

/* For people, such as "MPI load balance", and for programs. */
const char *efficiency_label(enum efficiency_factor factor);
const char *efficiency_name(enum efficiency_factor factor);

/* 0 for the overall figure, 1 for MPI's and OpenMP's, 2 for the rest. */
uint32_t efficiency_depth(enum efficiency_factor factor);

/* The factor with the largest saving, or EFFICIENCY_PARALLEL if there is none. */
enum efficiency_factor efficiency_worst(const struct efficiency *efficiency);

/* Where a rank's time went, in seconds for each of its threads on average, so that the parts add up
 * to its wall time. */
enum rank_part {
    RANK_USEFUL,
    RANK_MPI, /* with the workers that wait for a call outside constructs */
    RANK_OPENMP_WAITING,
    RANK_OPENMP_IDLE,
    RANK_START_AND_END, /* up to the end of MPI_Init, and from the start of MPI_Finalize */
    RANK_PARTS
};

struct rank_time {
    int32_t rank, pid;
    uint32_t threads;
    struct value parts[RANK_PARTS];
};

/* Sums over processes, of the window or of a region. */
struct efficiency_sums {
    uint64_t processes;
    double threads, capacity; /* the second is threads times elapsed time */
    double elapsed;           /* the longest */
    double useful, mpi, idle, imbalance, scheduling;
    double outside_mpi;              /* each process's time there, times its threads */
    double most[EFFICIENCY_FACTORS]; /* of that time in one process, if a factor were 1 */
    const char *problem;
    bool estimated;
};

struct region_efficiency {
    const char *name; /* all call paths count together */
    struct efficiency efficiency;
    struct efficiency_sums sums;
};

/* When a process without MPI lived, in Unix time. */
struct stint {
    double start, end, cpu_time;
    uint32_t program; /* an id in `programs` */
    uint32_t threads; /* 0 without OpenMP */
};

/* Start with {0}, and add processes in order of rank. */
struct efficiencies {
    struct efficiency run;
    struct region_efficiency *regions; /* that all ranks enter, the longest first */
    uint32_t region_count;
    struct rank_time *ranks; /* each process that has MPI or OpenMP */
    uint32_t rank_count;
    struct value share_of_run; /* which the run's factors cover, of its wall time */
    bool is_parallel;          /* it has several ranks, or threads of OpenMP */
    double cpu_waiting;        /* the share of the threads' time for which they waited for a CPU */

    /* The rest is only for reading. A run with MPI is judged by its ranks alone. */
    struct process_kind {
        struct efficiency_sums sums;
        struct excuse problem;
        bool has_openmp;
        double foreign_cpu_time, lived, waited;
    } with_mpi, without_mpi;
    struct keyset names, texts, programs;
    struct stint *stints;
    uint32_t stint_count;
    bool is_picked, repeats_a_rank;
    int32_t next_rank, job_size;
    int64_t ranks_read;
};

void efficiencies_add(struct efficiencies *all, const struct process *process);

/* `lack` says why processes are missing, or is null. `wall_time` may be NAN. */
void efficiencies_finish(struct efficiencies *all, const char *lack, double wall_time);

/* Above this share of waiting for a CPU, the factors say more of the machine than of the program.
 */
#define EFFICIENCY_NOTABLE_WAITING 0.05
