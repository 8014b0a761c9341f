#include "tools/report/reduce/call_tree.h"

#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/read/counts.h"

static uint64_t scope_of(uint32_t parent, enum region_kind kind)
{
    return (uint64_t)kind << 32 | parent;
}

uint32_t call_tree_find(const struct call_tree *tree, uint32_t parent, enum region_kind kind,
                        const char *name)
{
    const struct key *key = keyset_find(&tree->keys, scope_of(parent, kind), name);
    return key ? key->id : NO_PATH;
}

uint32_t *call_tree_find_paths(const struct call_tree *tree, const struct thread *thread)
{
    uint32_t *paths = new_array(thread->region_count, sizeof *paths);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        paths[r] =
            call_tree_find(tree, region->parent == NO_PARENT ? NO_PARENT : paths[region->parent],
                           region->kind, region->name);
    }
    return paths;
}

static uint32_t add_path(struct call_tree *tree, uint32_t parent, const struct region *region)
{
    const struct key *key = keyset_add(&tree->keys, scope_of(parent, region->kind), region->name);
    if (key->uses == 1)
        *APPEND(tree->paths, tree->count) = (struct call_path){.name = key->text,
                                                               .kind = region->kind,
                                                               .parent = parent,
                                                               .depth = region->depth,
                                                               .min = NAN,
                                                               .max = NAN};
    return key->id;
}

uint32_t *call_tree_paths(struct call_tree *tree, const struct thread *thread)
{
    uint32_t *path_of = new_array(thread->region_count, sizeof *path_of);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const uint32_t parent = region->parent == NO_PARENT ? NO_PARENT : path_of[region->parent];
        path_of[r] = add_path(tree, parent, region);
    }
    return path_of;
}

/* Until now, one sum has served for both. */
static void open_path(struct call_path *path)
{
    struct totals *finished = &path->finished_counts;
    path->open = true;
    finished->parts = path->counts.parts;
    for (uint32_t e = 0; e < path->counts.count; e++)
        *APPEND(finished->by_event, finished->count) = path->counts.by_event[e];
}

void call_tree_add(struct call_tree *tree, const struct process *process,
                   const struct thread *thread, const uint32_t events[])
{
    const uint32_t event_count = process->event_count;
    SCOPED uint32_t *path_of = call_tree_paths(tree, thread);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        struct call_path *path = &tree->paths[path_of[r]];
        path->was_reset |= region_was_reset(region);
        if (!region->calls && !region->open)
            continue;
        if (region->open && !path->open)
            open_path(path);
        const struct value time = region_time(region);
        if (!path->time.known || time.number > path->time.max)
            path->slowest = thread->id;
        path->folded |= thread->threads > 1;
        total_add_value(&path->time, time);
        total_add_value(&path->self_time, region_self_time(region));
        succession_add(&path->elapsed, process, thread, region, time.number);
        succession_add(&path->elapsed_self, process, thread, region,
                       region_self_time(region).number);
        totals_add(&path->counts, events, region_counts(region), event_count);
        tallies_merge(&path->tallies, &region->tallies, NULL);
        if (!region->calls)
            continue;
        latest_calls_add(&path->latest, process, thread, region);
        path->calls += region->calls;
        path->inner_calls += region->inner_calls;
        path->min = path->min <= region->min ? path->min : region->min; /* they start as NAN */
        path->max = path->max >= region->max ? path->max : region->max;
        total_add(&path->finished_time, region->time);
        succession_add(&path->elapsed_finished, process, thread, region, region->time);
        if (path->open)
            totals_add(&path->finished_counts, events, region->counts, event_count);
    }
}

void call_tree_finish(struct call_tree *tree)
{
    for (uint32_t p = 0; p < tree->count; p++) {
        succession_finish(&tree->paths[p].elapsed);
        succession_finish(&tree->paths[p].elapsed_self);
        succession_finish(&tree->paths[p].elapsed_finished);
    }
}

void call_tree_note_loss(struct call_tree *tree, const char *reason, bool of_threads)
{
    const char *const lack = of_threads ? reason : NULL;
    for (struct call_path *path = tree->paths; path && path < tree->paths + tree->count; path++) {
        /* Ratios among the calls that were measured still hold. */
        if (!path->open && !path->loss)
            path->finished_counts = path->counts;
        path->loss = reason;
        path->lacks_threads |= of_threads;
        path->counts.parts++;
        tallies_limit(&path->tallies, reason);
        value_limit(&path->time.sum, value_at_least(0, reason));
        path->time = total_lacking(path->time, lack);
        path->self_time = total_lacking(path->self_time, lack);
        path->finished_time = total_lacking(path->finished_time, lack);
        path->finished_counts.parts += of_threads;
    }
}

const char *call_path_lack(const struct call_path *path)
{
    return path->lacks_threads ? path->loss : NULL;
}

struct value call_path_sum(const struct total *times)
{
    return times->known ? total_value(times) : VALUE_UNKNOWN;
}

struct ranking {
    uint32_t depth;
    double weight;
    uint32_t path;
};

static int compare_rankings(const void *left, const void *right)
{
    const struct ranking *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return ORDER(a->path, b->path);
}

/* The wanted paths, heaviest first. A path weighs as much as its heaviest descendant, so that no
 * parent ranks lower. */
static struct ranking *rank_paths(const struct call_tree *tree, const bool wanted[],
                                  const double weights[], uint32_t *count)
{
    struct ranking *ranks = new_array(tree->count, sizeof *ranks);
    for (uint32_t n = 0; n < tree->count; n++)
        ranks[n] = (struct ranking){0, weights ? weights[n] : tree->paths[n].time.sum.number, n};
    for (uint32_t n = tree->count; n-- > 0;) {
        const uint32_t parent = tree->paths[n].parent;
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

uint32_t *call_tree_arrange(const struct call_tree *tree, const bool wanted[],
                            const double weights[], uint32_t most, uint32_t *count)
{
    struct ranking *chosen = rank_paths(tree, wanted, weights, count);
    *count = *count < most ? *count : most;
    for (uint32_t i = 0; i < *count; i++) {
        chosen[i].depth = tree->paths[chosen[i].path].depth;
        chosen[i].weight = weights ? weights[chosen[i].path] : 0;
    }
    qsort(chosen, *count, sizeof *chosen, compare_rankings);

    /* Subtree sizes give each path its position without recursion. */
    uint32_t *descendants = new_array(tree->count, sizeof *descendants);
    for (uint32_t i = *count; i-- > 0;) {
        const uint32_t n = chosen[i].path;
        if (tree->paths[n].parent != NO_PARENT)
            descendants[tree->paths[n].parent] += descendants[n] + 1;
    }

    uint32_t *order = new_array(*count, sizeof *order);
    uint32_t *next_child = new_array(tree->count, sizeof *next_child);
    uint32_t next_root = 0;
    for (uint32_t i = 0; i < *count; i++) {
        const uint32_t n = chosen[i].path, parent = tree->paths[n].parent;
        uint32_t *position = parent == NO_PARENT ? &next_root : &next_child[parent];
        order[*position] = n;
        next_child[n] = *position + 1;
        *position += descendants[n] + 1;
    }
    return order;
}

struct total call_path_spread(const struct call_path *path, struct total times)
{
    return path->folded ? (struct total){.unknown = 1} : times;
}

struct value call_path_elapsed(const struct call_path *path)
{
    return succession_time(&path->elapsed, &path->time);
}

struct value call_path_elapsed_self(const struct call_path *path)
{
    return succession_time(&path->elapsed_self, &path->self_time);
}

double call_path_longest(const struct call_path *path)
{
    return value_whole(succession_time(&path->elapsed_finished, &path->finished_time));
}

const struct totals *call_path_finished_counts(const struct call_path *path)
{
    return path->open || path->loss ? &path->finished_counts : &path->counts;
}

/* An outer call that never finished hides nothing among finished calls. */
static bool is_inner(const struct thread *thread, const uint32_t merged_into[], uint32_t index,
                     bool so_far)
{
    for (uint32_t r = thread->regions[index].parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (merged_into[r] == merged_into[index] &&
            (thread->regions[r].calls || (so_far && thread->regions[r].open)))
            return true;
    return false;
}

/* For the sums that are open. */
static void flatten_so_far(const struct thread *thread, const uint32_t merged_into[],
                           struct region flat[], uint32_t event_count)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        struct region *sum = &flat[merged_into[r]];
        if (!sum->open)
            continue;
        if (!sum->counts_so_far) {
            sum->counts_so_far = new_array(event_count, sizeof *sum->counts);
            sum->open_time = -sum->time;
        }
        sum->self_cut = region->self_cut ? region->self_cut : sum->self_cut;
        sum->open_self_time += region->open_self_time;
        sum->cut = sum->cut ? sum->cut : region->cut;
        if (is_inner(thread, merged_into, r, true))
            continue;
        sum->open_time += region_time(region).number;
        counts_add(sum->counts_so_far, region_counts(region), event_count);
    }
}

void flatten_regions(struct thread *thread, uint32_t event_count)
{
    struct keyset names = {0};
    struct region *flat = new_array(thread->region_count, sizeof *flat);
    uint32_t *merged_into = new_array(thread->region_count, sizeof *merged_into);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const struct key *key = keyset_add(&names, region->kind, region->name);
        struct region *sum = &flat[key->id];
        merged_into[r] = key->id;
        if (key->uses == 1)
            *sum = (struct region){.name = region->name,
                                   .kind = region->kind,
                                   .parent = NO_PARENT,
                                   .is_placeholder = true,
                                   .min = NAN,
                                   .max = NAN,
                                   .not_before = INFINITY,
                                   .counts = new_array(event_count, sizeof *sum->counts)};
        if (region->calls || region->open) {
            sum->not_before = fmin(sum->not_before, region->not_before);
            sum->not_after =
                fmax(sum->not_after, region->not_after > 0 ? region->not_after : INFINITY);
        }
        sum->open |= region->open;
        sum->time_is_estimated |= region->time_is_estimated;
        sum->self_is_estimated |= region->self_is_estimated;
        sum->is_placeholder &= region->is_placeholder;
        sum->calls += region->calls;
        sum->self_time += region->self_time;
        if (!region->calls || is_inner(thread, merged_into, r, false)) {
            sum->inner_calls += region->calls;
            continue;
        }
        sum->time += region->time;
        sum->latest_begin = fmax(sum->latest_begin, region->latest_begin);
        sum->time_beside += region->time_beside;
        sum->min = fmin(sum->min, region->min);
        sum->max = fmax(sum->max, region->max);
        counts_add(sum->counts, region->counts, event_count);
        tallies_merge(&sum->tallies, &region->tallies, NULL);
    }
    flatten_so_far(thread, merged_into, flat, event_count);
    thread->regions = flat;
    thread->region_count = names.count;
}
