/* Ranks of their own for the processes that MPI_Comm_spawn started. */
#include <stdlib.h>

#include "tools/report/read/catalog.h"

static int earliest_first(const void *left, const void *right)
{
    const struct catalog_entry *a = left, *b = right;
    return ORDER(a->start_unix_ns, b->start_unix_ns);
}

static int64_t world_size(const struct catalog_entry *entry)
{
    return entry->own_ranks > entry->own_rank ? entry->own_ranks : (int64_t)entry->own_rank + 1;
}

/* Not every launcher names a spawn. But the nth process to be rank r of s is in the nth spawn of
 * size s, since a spawn returns only when all its processes run. */
void spawned_renumber(struct catalog *catalog)
{
    struct keyset processes = {0}, places = {0}, worlds = {0}; /* values are first ranks */
    int64_t next = 0;
    struct catalog_entry *const end = catalog->entries + catalog->entry_count;

    for (const struct catalog_entry *entry = catalog->entries; entry < end; entry++)
        if (!entry->spawned && world_size(entry) > next)
            next = world_size(entry);
    qsort(catalog->entries, catalog->entry_count, sizeof *catalog->entries, earliest_first);
    for (struct catalog_entry *entry = catalog->entries; entry < end; entry++) {
        const int64_t size = world_size(entry);
        if (!entry->spawned || entry->own_rank < 0 || next + size > INT32_MAX)
            continue;
        const uint64_t place = (uint64_t)size << 32 | (uint32_t)entry->own_rank;
        struct key *process = keyset_add(&processes, place, entry->spawned);
        if (process->uses == 1) {
            const uint64_t nth = keyset_add(&places, place, "")->uses;
            struct key *world = keyset_add(&worlds, (uint64_t)size << 32 | nth, "");
            if (world->uses == 1) {
                world->value = (uint32_t)next;
                next += size;
            }
            process->value = world->value;
        }
        entry->rank = (int32_t)(process->value + entry->own_rank);
    }
    release(processes.keys);
    release(places.keys);
    release(worlds.keys);
}
