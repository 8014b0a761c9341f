/* Regions match by call path. An OpenMP construct's name holds a line or an address, which an edit
 * moves, so constructs are paired first; perfrt-diff(1) says how. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/diff/diff.h"

static const char TASKS[] = " tasks";

struct construct {
    const char *name;
    size_t stem; /* the length of the name without its line or address */
    bool has_line;
    const struct construct *partner;
};

struct constructs {
    struct keyset names;
    struct construct *items; /* by id in names: in order of first entry */
    uint32_t count;
};

static bool is_construct(const struct call_path *path)
{
    return path->kind == REGION_OPENMP || path->kind == REGION_OPENMP_TASKS;
}

static const struct key *construct_key(struct constructs *all, const struct call_path *path)
{
    const size_t suffix = path->kind == REGION_OPENMP_TASKS ? strlen(TASKS) : 0;
    return keyset_add_text(&all->names, "%.*s", (int)(strlen(path->name) - suffix), path->name);
}

static void collect(struct constructs *all, const struct call_tree *tree)
{
    for (uint32_t n = 0; n < tree->count; n++) {
        if (!is_construct(&tree->paths[n]))
            continue;
        const struct key *key = construct_key(all, &tree->paths[n]);
        if (key->uses > 1)
            continue;
        const char *colon = strrchr(key->text, ':'), *plus = strrchr(key->text, '+');
        const bool has_line = colon && (!plus || colon > plus);
        const char *end = has_line ? colon : plus ? plus : strchr(key->text, '\0');
        *APPEND(all->items, all->count) =
            (struct construct){key->text, (size_t)(end - key->text), has_line, NULL};
    }
}

static void pair(struct construct *a, struct construct *b)
{
    a->partner = b;
    b->partner = a;
}

static int compare_stems(const struct construct *a, const struct construct *b)
{
    const int order = memcmp(a->name, b->name, a->stem < b->stem ? a->stem : b->stem);
    return order ? order : ORDER(a->stem, b->stem);
}

/* Lines and addresses have no leading zeros, so the shorter number is the smaller. */
static int by_place(const void *left, const void *right)
{
    const struct construct *a = *(struct construct *const *)left;
    const struct construct *b = *(struct construct *const *)right;
    const size_t x = strcspn(a->name + a->stem, " "), y = strcspn(b->name + b->stem, " ");
    const int order = compare_stems(a, b);
    return order ? order : x != y ? ORDER(x, y) : strcmp(a->name, b->name);
}

static struct construct **sorted_by_place(const struct constructs *all)
{
    struct construct **sorted = new_array(all->count + 1, sizeof(struct construct *));
    for (uint32_t i = 0; i < all->count; i++)
        sorted[i] = &all->items[i];
    qsort(sorted, all->count, sizeof(struct construct *), by_place);
    return sorted;
}

static uint32_t with_stem(struct construct *const sorted[], const struct construct *model)
{
    uint32_t count = 0;
    while (sorted[count] && compare_stems(sorted[count], model) == 0)
        count++;
    return count;
}

/* In a function with as many constructs as before, by position: a moved one may have taken
 * another's line. Otherwise by name. */
static void pair_within_functions(const struct constructs *old, const struct constructs *new)
{
    struct construct **olds = sorted_by_place(old), **news = sorted_by_place(new);
    for (struct construct **a = olds, **b = news; *a && *b;) {
        const struct construct *model = compare_stems(*a, *b) < 0 ? *a : *b;
        const uint32_t before = with_stem(a, model), after = with_stem(b, model);
        for (uint32_t i = 0; i < before; i++)
            for (uint32_t j = 0; j < after; j++)
                if (before == after ? i == j : strcmp(a[i]->name, b[j]->name) == 0)
                    pair(a[i], b[j]);
        a += before;
        b += after;
    }
}

static uint32_t count_single(const struct constructs *all, bool *any_line)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < all->count; i++) {
        count += !all->items[i].partner;
        *any_line |= !all->items[i].partner && all->items[i].has_line;
    }
    return count;
}

/* A program that was rebuilt has no lines any more, so only the order of first entry is left. */
static void pair_by_entry(const struct constructs *old, const struct constructs *new)
{
    bool old_lines = false, new_lines = false;
    if (count_single(old, &old_lines) != count_single(new, &new_lines) || (old_lines && new_lines))
        return;
    for (uint32_t i = 0, j = 0; i < old->count && j < new->count;) {
        if (old->items[i].partner)
            i++;
        else if (new->items[j].partner)
            j++;
        else
            pair(&old->items[i], &new->items[j]);
    }
}

/* Null for a construct that went. */
static const char *name_in_new(struct constructs *old, const struct call_path *path)
{
    if (!is_construct(path))
        return path->name;
    const struct construct *partner = old->items[construct_key(old, path)->id].partner;
    return partner ? new_string("%s%s", partner->name, path->kind == REGION_OPENMP ? "" : TASKS)
                   : NULL;
}

uint32_t *diff_match(const struct call_tree *old, const struct call_tree *new)
{
    struct constructs before = {0}, after = {0};
    collect(&before, old);
    collect(&after, new);
    pair_within_functions(&before, &after);
    pair_by_entry(&before, &after);

    uint32_t *matches = new_array(old->count, sizeof *matches);
    for (uint32_t n = 0; n < old->count; n++) {
        const struct call_path *path = &old->paths[n];
        const uint32_t parent = path->parent == NO_PARENT ? NO_PARENT : matches[path->parent];
        const char *name = name_in_new(&before, path);
        matches[n] = name ? call_tree_find(new, parent, path->kind, name) : NO_PATH;
    }
    return matches;
}
