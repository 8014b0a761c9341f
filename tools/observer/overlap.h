/* How many of some processes lived at the same time. Its size does not follow their number. Start
 * with {0}. */
#pragma once

#include <stdint.h>

struct overlap_level {
    uint64_t total;         /* the time for which at least so many lived */
    uint64_t from, longest; /* the longest stretch of that */
};

struct overlap {
    struct overlap_edge *edges; /* of the lives that are not in `levels` yet */
    uint32_t edge_count;
    struct overlap_level *levels; /* the first is for one process */
    uint32_t level_count;
};

void overlap_add(struct overlap *overlap, uint64_t start, uint64_t end);

/* The most that lived together for a notable part of the time, or 0 if none was added. */
uint32_t overlap_peak(const struct overlap *overlap, struct overlap_level *level);
