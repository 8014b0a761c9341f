/* How the programs of a side's runs ended. A healthy script has commands that fail, so only the
 * other side can tell which failure is news. Start with {0}. */
#pragma once

#include "tools/report/reduce/overview.h"

struct outcomes {
    struct keyset texts, names;
    struct outcome {
        uint64_t most;    /* times in one run */
        uint32_t program; /* its id in `names` */
        bool has_record;
    } * failures; /* by id in `texts` */
    struct program_use {
        uint64_t most_starts;    /* in one run */
        double most_share;       /* of a run's time */
        uint32_t runs, last_run; /* that had it */
    } * programs;                /* by id in `names` */
    uint32_t failure_count, program_count;
    uint32_t runs;
    uint32_t most_left, most_maybe_left; /* processes that outlived one run, and did no work */
    struct keyset left;                  /* the programs of the former */
    struct keyset jobs;                  /* those among them that are no daemons */
    struct keyset unmeasured;            /* programs; each value is the most times in one run */
    uint64_t fewest_marked;              /* processes with marked regions in one run */
    char *command;
    bool lacks_observer, lacks_statuses; /* in some run */
};

void outcomes_add(struct outcomes *outcomes, const struct overview *run);

/* A new string such as "app exited with status 3" for what went wrong only there, or null. */
char *outcomes_worse(const struct outcomes *side, const struct outcomes *other, bool for_regions);
