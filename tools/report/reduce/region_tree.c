#include "tools/report/reduce/region_tree.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"

static uint32_t find_node(struct region_tree *tree, uint32_t parent, const struct region *region)
{
    const struct key *key =
        keyset_add(&tree->paths, (uint64_t)region->kind << 32 | parent, region->name);
    if (key->uses == 1)
        *APPEND(tree->nodes, tree->count) = (struct region_node){.name = key->text,
                                                                 .kind = region->kind,
                                                                 .parent = parent,
                                                                 .depth = region->depth,
                                                                 .min = NAN,
                                                                 .max = NAN};
    return key->id;
}

uint32_t *region_tree_nodes(struct region_tree *tree, const struct thread *thread)
{
    uint32_t *node_of = new_array(thread->region_count, sizeof *node_of);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const uint32_t parent = region->parent == NO_PARENT ? NO_PARENT : node_of[region->parent];
        node_of[r] = find_node(tree, parent, region);
    }
    return node_of;
}

void region_tree_add(struct region_tree *tree, const struct thread *thread, const uint32_t events[],
                     uint32_t event_count)
{
    uint32_t *node_of = region_tree_nodes(tree, thread);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        struct region_node *node = &tree->nodes[node_of[r]];
        node->open |= region->open;
        if (!region->calls)
            continue;
        node->calls += region->calls;
        node->inner_calls += region->inner_calls;
        if (!node->time.known || region->time > node->time.max) {
            node->slowest.rank = thread->rank;
            node->slowest.pid = thread->pid;
            node->slowest.index = thread->index;
        }
        node->folded |= thread->threads > 1;
        node->min = fmin(node->min, region->min);
        node->max = fmax(node->max, region->max);
        total_add(&node->time, region->time);
        total_add(&node->self_time, region->self_time);
        totals_add(&node->counts, events, region->counts, event_count);
    }
    free(node_of);
}

struct ranking {
    uint32_t depth;
    double weight;
    uint32_t node;
};

static int compare_rankings(const void *left, const void *right)
{
    const struct ranking *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

/* The wanted nodes, heaviest first. A node weighs as much as its heaviest descendant, so that no
 * parent ranks lower. */
static struct ranking *rank_nodes(const struct region_tree *tree, const bool wanted[],
                                  const double weights[], uint32_t *count)
{
    struct ranking *ranks = new_array(tree->count, sizeof *ranks);
    for (uint32_t n = 0; n < tree->count; n++)
        ranks[n] = (struct ranking){0, weights ? weights[n] : tree->nodes[n].time.sum.number, n};
    for (uint32_t n = tree->count; n-- > 0;) {
        const uint32_t parent = tree->nodes[n].parent;
        if (parent != NO_PARENT && (!wanted || wanted[n]))
            ranks[parent].weight = fmax(ranks[parent].weight, ranks[n].weight);
    }
    *count = 0;
    for (uint32_t n = 0; n < tree->count; n++)
        if (!wanted || wanted[n])
            ranks[(*count)++] = ranks[n];
    qsort(ranks, *count, sizeof *ranks, compare_rankings);
    return ranks;
}

uint32_t *region_tree_arrange(const struct region_tree *tree, const bool wanted[],
                              const double weights[], uint32_t most, uint32_t *count)
{
    struct ranking *chosen = rank_nodes(tree, wanted, weights, count);
    *count = *count < most ? *count : most;
    for (uint32_t i = 0; i < *count; i++) {
        chosen[i].depth = tree->nodes[chosen[i].node].depth;
        chosen[i].weight = weights ? weights[chosen[i].node] : 0;
    }
    qsort(chosen, *count, sizeof *chosen, compare_rankings);

    /* Subtree sizes give each node its position without recursion. */
    uint32_t *descendants = new_array(tree->count, sizeof *descendants);
    for (uint32_t i = *count; i-- > 0;) {
        const uint32_t n = chosen[i].node;
        if (tree->nodes[n].parent != NO_PARENT)
            descendants[tree->nodes[n].parent] += descendants[n] + 1;
    }

    uint32_t *order = new_array(*count, sizeof *order);
    uint32_t *next_child = new_array(tree->count, sizeof *next_child);
    uint32_t next_root = 0;
    for (uint32_t i = 0; i < *count; i++) {
        const uint32_t n = chosen[i].node, parent = tree->nodes[n].parent;
        uint32_t *position = parent == NO_PARENT ? &next_root : &next_child[parent];
        order[*position] = n;
        next_child[n] = *position + 1;
        *position += descendants[n] + 1;
    }
    free(next_child);
    free(descendants);
    free(chosen);
    return order;
}

uint32_t *region_tree_order(const struct region_tree *tree, uint32_t most, uint32_t *count)
{
    return region_tree_arrange(tree, NULL, NULL, most, count);
}

void region_tree_free(struct region_tree *tree)
{
    for (uint32_t n = 0; n < tree->count; n++)
        free(tree->nodes[n].counts.by_event);
    free(tree->nodes);
    keyset_free(&tree->paths);
}
