#include "markers/paths.h"

#include <string.h>

#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/process.h"
#include "markers/record_file.h"

/* The tables stay this many times larger than the tree, since a miss costs a call. */
enum { FIRST_TABLE_SIZE = 256, SPARENESS = 4 };

/* A path's salt is its block's offset, scrambled by an odd factor that can be undone. */
#define SALT_FACTOR UINT32_C(0x9e3779b1)
#define SALT_INVERSE UINT32_C(0x0e8b2f51)
_Static_assert((uint32_t)(SALT_FACTOR *SALT_INVERSE) == 1, "inverses modulo 2^32");

struct path no_path = {.constant = NO_SPELLING, .follower = &no_path, .successor = &no_path};

record_ref path_ref(const struct path *path)
{
    return path->salt * SALT_INVERSE * RECORD_ALIGN;
}

size_t paths_region_size(void)
{
    return sizeof(struct record_region) + process.plan.columns * sizeof(uint64_t);
}

size_t paths_tables_size(uint32_t size)
{
    return 2 * (size_t)size * sizeof(struct path *);
}

static void link_path(struct paths *paths, struct path *path)
{
    struct path **const bucket = paths_bucket(paths, path->parent, path->id);
    path->same_bucket = *bucket;
    *bucket = path;
}

static bool resize_tables(struct paths *paths, uint32_t size)
{
    struct path **tables = memory_take(paths_tables_size(size));
    if (!tables)
        return false;
    for (uint32_t i = 0; i < 2 * size; i++)
        tables[i] = &no_path;
    memory_give(paths->buckets, paths_tables_size(paths->mask + 1));
    paths->buckets = tables;
    paths->hints = tables + size;
    paths->mask = size - 1;
    for (struct path *path = paths->newest; path; path = path->older)
        link_path(paths, path);
    return true;
}

bool paths_open(struct paths *paths)
{
    paths->root = no_path;
    paths->borrowed = NULL;
    return paths->buckets || resize_tables(paths, FIRST_TABLE_SIZE);
}

void paths_close(struct paths *paths)
{
    LOCKED;
    while (paths->newest) {
        struct path *path = paths->newest;
        paths->newest = path->older;
        memory_give(path->inherited, paths_region_size());
        memory_give(path, sizeof *path);
    }
    memory_give(paths->buckets, paths_tables_size(paths->mask + 1));
    memory_give(paths->by_trail, paths->trail_room * sizeof(struct path *));
    *paths = (struct paths){0};
}

struct path *paths_find(const struct paths *paths, const struct path *parent, int32_t id)
{
    struct path *path = *paths_bucket(paths, parent, id);
    while (path != &no_path && (path->parent != parent || path->id != id))
        path = path->same_bucket;
    return path == &no_path ? NULL : path;
}

int paths_add(struct paths *paths, record_ref thread, const struct path *parent, struct name *name,
              struct path **added)
{
    if (paths->count == PATHS_MAX)
        return -ENOSPC;
    LOCKED;
    record_file_publish();
    if (paths->count * SPARENESS > paths->mask)
        resize_tables(paths, 2 * (paths->mask + 1));

    record_ref ref = 0;
    const record_ref text = name_ref(name);
    struct path *path = text ? memory_take(sizeof *path) : NULL;
    struct record_region *region =
        path ? record_reserve(RECORD_REGION, paths_region_size(), &ref) : NULL;
    if (!region) {
        memory_give(path, sizeof *path);
        return -ENOMEM;
    }
    region->thread = thread;
    region->parent = path_ref(parent);
    region->name = text;
    region->min_ticks = UINT64_MAX;
    memset(region->values, 0, process.plan.columns * sizeof(uint64_t));
    record_commit();

    *path = (struct path){.parent = parent,
                          .region = region,
                          .id = name->id,
                          .salt = ref / RECORD_ALIGN * SALT_FACTOR,
                          .constant = NO_SPELLING,
                          .name = name,
                          .follower = path,
                          .successor = path,
                          .shortest = UINT64_MAX,
                          .older = paths->newest};
    link_path(paths, path);
    *added = paths->newest = path;
    paths->count++;
    return 0;
}

struct record_tally *path_tally(struct path *path, const struct measure *measure)
{
    for (const struct path_tally *known = path->tallies; known; known = known->next)
        if (known->measure == measure)
            return known->block;
    LOCKED;
    /* In the parent's copy (markers/fork_in_marker.h) the region is blank. */
    struct record_tally *block =
        path->region->name ? tally_find(measure, path_ref(path), span_of(measure->key)) : NULL;
    struct path_tally *added = block ? memory_keep(sizeof *added) : NULL;
    if (added) {
        *added = (struct path_tally){measure, block, path->tallies};
        path->tallies = added;
    }
    return block;
}

bool paths_hand_over(struct paths *paths)
{
    for (struct path *path; (path = paths->used); paths->used = path->next_used) {
        if (!path->inherited && !(path->inherited = memory_take(paths_region_size())))
            return false;
        memcpy(path->inherited, path->region, paths_region_size());
        path->shortest = UINT64_MAX;
        path->ceiling = 0;
    }
    return true;
}
