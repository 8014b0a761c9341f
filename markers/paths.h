/* One thread's call paths: a tree of regions, with the tables that find a child quickly. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/records/format.h"
#include "markers/names.h"
#include "markers/tally.h"

enum { PATHS_MAX = 100000 };

/* How a caller passed a name: its address, with the length + 1 above it if one was given. */
typedef uintptr_t spelling;
#define NO_SPELLING UINTPTR_MAX

/* Kept across a fork, so that markers/fork_in_marker.c can find its block. */
struct path_tally {
    const struct measure *measure;
    struct record_tally *block;
    struct path_tally *next;
};

struct path {
    const struct path *parent;
    struct record_region *region;
    int32_t id;
    uint32_t salt;     /* hashes its children */
    spelling constant; /* one in memory that cannot change, so that it needs no comparing */
    const struct name *name;
    struct path *follower; /* what began next at the same depth, the last time; a guess */
    /* This thread's own extremes; in a folded row, the region's cover earlier threads too. */
    uint64_t shortest;
    uint64_t ceiling;       /* the longest call + 1, or 0 before the first has ended */
    struct path *successor; /* what its name's buffer held next, the last time; often itself */
    struct path *same_bucket;
    struct path *older;
    struct path *next_used;
    struct record_region *inherited; /* totals of the earlier threads in a folded row, or null */
    struct path_tally *tallies;
    uint32_t trail; /* see markers/trails.h; 0 until it is needed */
};

struct paths {
    struct path **buckets; /* by parent and id; chains end in no_path */
    struct path **hints;   /* by parent and spelling; a guess that must be checked */
    uint32_t mask;
    uint32_t count;
    struct path *newest;
    struct path *used; /* those on which this thread has finished a call */
    struct path root;
    struct path **by_trail; /* null for the trails that it has not followed */
    uint32_t trail_room;
    const struct path *borrowed; /* the end of the latest; what leads there is open on the master */
};

/* Matches no parent, id or spelling. */
extern __attribute__((visibility("hidden"))) struct path no_path;

bool paths_open(struct paths *paths);
void paths_close(struct paths *paths);

/* In bytes: a path's block in the record, and the two tables with `size` entries each. */
size_t paths_region_size(void);
size_t paths_tables_size(uint32_t size);

/* Its block in the record; 0 for the root. */
record_ref path_ref(const struct path *path);

/* Null if the path does not exist. */
struct path *paths_find(const struct paths *paths, const struct path *parent, int32_t id);

/* Adds it to the tree and to the record. Returns 0, -ENOSPC or -ENOMEM. */
int paths_add(struct paths *paths, record_ref thread, const struct path *parent, struct name *name,
              struct path **added);

/* The tally of the path's region, which is added if need be. Null without memory. */
struct record_tally *path_tally(struct path *path, const struct measure *measure);

/* Sets aside the totals so far, for another thread that takes the tree over. False without
 * memory. */
bool paths_hand_over(struct paths *paths);

ALWAYS_INLINE struct path **paths_bucket(const struct paths *paths, const struct path *parent,
                                         int32_t id)
{
    return &paths->buckets[(parent->salt + (uint32_t)id) & paths->mask];
}

ALWAYS_INLINE struct path **paths_hint(const struct paths *paths, const struct path *parent,
                                       spelling how)
{
    /* One instruction loads this factor, and it spreads arrays of names at the usual strides. */
    const uint32_t mixed = (uint32_t)how * 0x9a11 >> 12;
    return &paths->hints[(parent->salt + mixed) & paths->mask];
}
