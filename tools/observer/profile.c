#include "tools/observer/profile.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

enum { MOST_NODES = 30000, MOST_COUNTS = 20000, FIRST_SLOTS = 256 };

static uint32_t *slot_for(const struct positions *index, const struct key_kind *kind,
                          const char *items, const void *key)
{
    for (uint64_t at = kind->hash(key);; at++) {
        uint32_t *slot = &index->slots[at & (index->size - 1)];
        if (*slot == PROFILE_NONE || kind->same(items + *slot * kind->size, key))
            return slot;
    }
}

uint32_t *positions_find(struct positions *index, const struct key_kind *kind, const void *items,
                         uint32_t count, const void *key)
{
    if (2 * count >= index->size) {
        index->size = index->size ? 2 * index->size : FIRST_SLOTS;
        index->slots = resize_array(index->slots, index->size, sizeof *index->slots);
        memset(index->slots, 0xff, index->size * sizeof *index->slots);
        for (uint32_t i = 0; i < count; i++)
            *slot_for(index, kind, items, (const char *)items + i * kind->size) = i;
    }
    return slot_for(index, kind, items, key);
}

static uint64_t hash_node(const void *item)
{
    const struct stack_node *node = item;
    return hash_of_two(node->frame.address, node->parent);
}

static bool same_node(const void *left, const void *right)
{
    const struct stack_node *a = left, *b = right;
    return a->frame.address == b->frame.address && a->parent == b->parent &&
           a->frame.object == b->frame.object && a->is_whole_function == b->is_whole_function;
}

static uint64_t hash_count(const void *item)
{
    const struct profile_count *count = item;
    return hash_of_two((uint64_t)count->thread << 32 | count->region, count->node);
}

static bool same_count(const void *left, const void *right)
{
    const struct profile_count *a = left, *b = right;
    return a->node == b->node && a->region == b->region && a->thread == b->thread;
}

static uint32_t add_node(struct profile *profile, struct stack_node node)
{
    static const struct key_kind kind = {hash_node, same_node, sizeof node};
    return POSITION_OF(&profile->node_index, &kind, profile->nodes, profile->node_count, node);
}

uint32_t profile_add_stack(struct profile *profile, const struct code_frame *frames, uint32_t count,
                           bool is_cut)
{
    uint32_t node = is_cut ? NODE_CUT : NODE_OUTERMOST;
    while (count)
        node = add_node(profile, (struct stack_node){frames[--count], node, false});
    return node;
}

void profile_add_count(struct profile *profile, struct profile_count count)
{
    static const struct key_kind kind = {hash_count, same_count, sizeof count};
    const struct profile_count key = {count.thread, count.region, count.node, 0, 0};
    const uint32_t at =
        POSITION_OF(&profile->count_index, &kind, profile->counts, profile->count_count, key);
    profile->counts[at].samples += count.samples;
    profile->counts[at].weight_ns += count.weight_ns;
}

bool profile_is_too_large(const struct profile *profile)
{
    return profile->node_count > MOST_NODES || profile->count_count > MOST_COUNTS;
}

static struct stack_node as_whole_function(const struct profile *profile, struct stack_node node)
{
    if (!node.is_whole_function)
        node.frame.address = profile->module->function_at(profile->space, node.frame).start;
    node.is_whole_function = true;
    return node;
}

/* `copies` has each node's position in `to` once it is known. */
static uint32_t copy_stack(struct profile *to, const struct profile *from, uint32_t node,
                           bool drops_lines, uint32_t *copies)
{
    if (node >= NODE_CUT)
        return node;
    if (copies[node] == PROFILE_NONE) {
        struct stack_node copy = from->nodes[node];
        copy.parent = copy_stack(to, from, copy.parent, drops_lines, copies);
        copies[node] = add_node(to, drops_lines ? as_whole_function(from, copy) : copy);
    }
    return copies[node];
}

static void drop_detail(struct profile *to, const struct profile *from, struct profile_count *count,
                        uint32_t *copies)
{
    if (count->node == PROFILE_NONE) {
        count->region = 0;
        return;
    }
    struct stack_node leaf = from->nodes[count->node];
    if (!leaf.is_whole_function) {
        count->node = copy_stack(to, from, count->node, true, copies);
    } else if (leaf.parent < NODE_CUT) {
        leaf.parent = NODE_CUT;
        count->node = add_node(to, leaf);
    } else {
        count->node = PROFILE_NONE;
    }
}

static int lightest_first(const void *left, const void *right)
{
    const struct profile_count *a = left, *b = right;
    return ORDER(a->weight_ns, b->weight_ns);
}

static void release_tree(struct profile *profile)
{
    release(profile->nodes);
    release(profile->counts);
    release(profile->node_index.slots);
    release(profile->count_index.slots);
}

void profile_coarsen(struct profile *profile, bool all)
{
    struct profile from = *profile;
    SCOPED uint32_t *copies = new_array(2 * (size_t)from.node_count + 1, sizeof *copies);
    memset(copies, 0xff, 2 * (size_t)from.node_count * sizeof *copies);
    *profile = (struct profile){.module = from.module,
                                .space = from.space,
                                .threads = from.threads,
                                .thread_count = from.thread_count,
                                .problem = from.problem};
    if (from.count_count)
        qsort(from.counts, from.count_count, sizeof *from.counts, lightest_first);
    for (uint32_t i = 0; i < from.count_count; i++) {
        struct profile_count count = from.counts[i];
        if (all || i < from.count_count / 2)
            drop_detail(profile, &from, &count, copies + from.node_count);
        else
            count.node = copy_stack(profile, &from, count.node, false, copies);
        profile_add_count(profile, count);
    }
    release_tree(&from);
}

void profile_release(struct profile *profile)
{
    release_tree(profile);
    release(profile->threads);
}
