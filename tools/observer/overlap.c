#include "tools/observer/overlap.h"

#include <stdbool.h>
#include <stdlib.h>

#include "tools/lib/memory.h"

/* One that starts its successor just before it ends is not its contemporary. */
enum { MOST_EDGES = 8192, NOTABLE_PART = 10 };

struct overlap_edge {
    uint64_t at;
    bool is_start;
};

static int earliest_first(const void *left, const void *right)
{
    const struct overlap_edge *a = left, *b = right;
    return a->at != b->at ? ORDER(a->at, b->at) : ORDER(a->is_start, b->is_start);
}

static void add_edges_to_levels(struct overlap *overlap)
{
    SCOPED uint64_t *since = new_array(overlap->edge_count, sizeof *since);
    uint32_t living = 0;
    qsort(overlap->edges, overlap->edge_count, sizeof *overlap->edges, earliest_first);
    for (uint32_t i = 0; i < overlap->edge_count; i++) {
        const struct overlap_edge edge = overlap->edges[i];
        if (edge.is_start) {
            since[living++] = edge.at;
            continue;
        }
        living--;
        struct overlap_level *level = ELEMENT(overlap->levels, overlap->level_count, living);
        const uint64_t length = edge.at - since[living];
        level->total += length;
        if (length > level->longest)
            *level = (struct overlap_level){level->total, since[living], length};
    }
}

void overlap_add(struct overlap *overlap, uint64_t start, uint64_t end)
{
    if (end <= start)
        return;
    if (overlap->edge_count == MOST_EDGES) {
        add_edges_to_levels(overlap);
        release(overlap->edges);
        overlap->edges = NULL;
        overlap->edge_count = 0;
    }
    *APPEND(overlap->edges, overlap->edge_count) = (struct overlap_edge){start, true};
    *APPEND(overlap->edges, overlap->edge_count) = (struct overlap_edge){end, false};
}

/* On a copy of the levels, since lives that are yet to end may overlap the latest. */
uint32_t overlap_peak(const struct overlap *overlap, struct overlap_level *level)
{
    struct overlap all = {overlap->edges, overlap->edge_count, NULL, 0};
    if (!overlap->edge_count)
        return 0;
    for (uint32_t i = 0; i < overlap->level_count; i++)
        *APPEND(all.levels, all.level_count) = overlap->levels[i];
    add_edges_to_levels(&all);
    uint32_t peak = 0;
    for (; peak < all.level_count && all.levels[peak].total >= all.levels->total / NOTABLE_PART;
         peak++)
        *level = all.levels[peak];
    release(all.levels);
    return peak;
}
