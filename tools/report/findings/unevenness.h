/* Where threads or ranks got unequal work. Start with {0}, and add processes in order of rank. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/reduce/total.h"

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

struct unevenness {
    struct keyset names;
    struct uneven_region *regions; /* by id in names */
    uint32_t count;
    struct spread computing; /* of the ranks that have MPI regions */
    uint32_t processes;
};

void unevenness_add(struct unevenness *unevenness, const struct process *process);
void unevenness_free(struct unevenness *unevenness);

/* The seconds that equal work would save, or 0 if that is unknown or too little to matter. */
double spread_loss(const struct spread *spread);
