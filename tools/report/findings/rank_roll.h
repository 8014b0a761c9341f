/* Which ranks of a job left a record. Start with {0}, and add processes in order of rank. */
#pragma once

#include <stdint.h>

#include "tools/lib/keyset.h"
#include "tools/report/read/process.h"

/* Ascending, and neither overlapping nor adjacent. */
struct rank_ranges {
    struct rank_range {
        int32_t first, last;
    } * items;
    uint32_t count;
};

struct rank_roll {
    int32_t size; /* the largest that any launch of the run had; 0 where no launcher told it */
    bool picked;  /* the user left ranks out, so none counts as missing */
    struct rank_ranges present, dead;
    struct keyset hosts_of_dead;
};

void rank_roll_add(struct rank_roll *roll, const struct process *process);
void rank_roll_free(struct rank_roll *roll);

/* The caller frees `items`. */
struct rank_ranges rank_roll_missing(const struct rank_roll *roll);
