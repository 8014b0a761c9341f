/* The POP efficiencies: which share of the CPUs' time was useful, and where the rest went. */
#pragma once

#include "tools/lib/value.h"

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
    struct value elapsed;
};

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
