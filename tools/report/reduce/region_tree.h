/* The regions of all threads, merged by call path. Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/report/reduce/total.h"

struct region_node {
    const char *name;
    enum region_kind kind;
    uint32_t parent, depth;
    uint64_t calls, inner_calls;
    struct {
        int32_t rank, pid;
        uint32_t index;
    } slowest; /* the thread that holds time.max */
    bool open;
    bool folded;                  /* some part is a sum over threads, so the spread is unknown */
    struct total time, self_time; /* a part for each thread that finished a call */
    double min, max;              /* of single calls */
    struct totals counts;
};

struct region_tree {
    struct keyset paths;
    struct region_node *nodes; /* parents before their children */
    uint32_t count;
};

/* A new array with the node of each of the thread's regions; adds those that are new. */
uint32_t *region_tree_nodes(struct region_tree *tree, const struct thread *thread);

/* `events` gives the overview's number for each of the process's events. */
void region_tree_add(struct region_tree *tree, const struct thread *thread, const uint32_t events[],
                     uint32_t event_count);

/* A new array of node numbers, depth first, with siblings in order of first entry. It holds at
 * most `most` nodes: those with the most time, and their ancestors. */
uint32_t *region_tree_order(const struct region_tree *tree, uint32_t most, uint32_t *count);

/* Likewise, of the `wanted` nodes, which include their ancestors. With `weights`, those replace the
 * time, and siblings come by falling weight. Either array may be null. */
uint32_t *region_tree_arrange(const struct region_tree *tree, const bool wanted[],
                              const double weights[], uint32_t most, uint32_t *count);

void region_tree_free(struct region_tree *tree);
