#include "tools/report/read/coverage.h"

#include "tools/lib/memory.h"

static bool is_of_a_rank(const struct catalog_entry *entry)
{
    return !entry->skipped && entry->rank >= 0 && !(entry->flags & RECORD_NO_PROCESS);
}

/* One more than the last rank of any launch. */
static int64_t job_size(const struct catalog *catalog)
{
    int64_t size = 0;
    for (uint32_t i = 0; i < catalog->entry_count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        const int64_t end = (int64_t)entry->rank - entry->own_rank + entry->own_ranks;
        if (is_of_a_rank(entry) && end > size)
            size = end < INT32_MAX ? end : INT32_MAX;
    }
    return size;
}

/* Appends the chosen ranks from `first` up to, but without, `end`. */
static void add_chosen(struct rank_ranges *list, const struct choice *choice, int64_t first,
                       int64_t end)
{
    if (first >= end)
        return;
    if (!choice || !choice->ranks.count) {
        *APPEND(list->items, list->count) = (struct rank_range){(int32_t)first, (int32_t)end - 1};
        return;
    }
    /* As typed, they may overlap and come in any order. */
    const struct rank_range *const ranges = choice->ranks.items;
    while (first < end) {
        int64_t from = end, to = end;
        for (uint32_t i = 0; i < choice->ranks.count; i++)
            if (ranges[i].last >= first && ranges[i].first < from) {
                from = ranges[i].first;
                to = ranges[i].last < end ? ranges[i].last + 1 : end;
            }
        from = from > first ? from : first;
        if (from < end && list->count && list->items[list->count - 1].last + 1 == from)
            list->items[list->count - 1].last = (int32_t)to - 1;
        else if (from < end)
            *APPEND(list->items, list->count) = (struct rank_range){(int32_t)from, (int32_t)to - 1};
        first = to;
    }
}

struct rank_ranges coverage_missing_ranks(struct catalog *catalog, const struct catalog_run *run)
{
    struct rank_ranges missing = {0};
    int64_t next = 0;
    catalog_find_entries(catalog, run);
    for (uint32_t i = 0; i < catalog->entry_count; i++) {
        const struct catalog_entry *entry = &catalog->entries[i];
        if (!is_of_a_rank(entry))
            continue;
        add_chosen(&missing, catalog->choice, next, entry->rank);
        next = (int64_t)entry->rank + 1;
    }
    add_chosen(&missing, catalog->choice, next, job_size(catalog));
    return missing;
}

static bool has_every_rank(const struct catalog *catalog)
{
    const int64_t size = job_size(catalog);
    struct rank_ranges chosen = {0};
    add_chosen(&chosen, catalog->choice, 0, size);
    SCOPED struct rank_range *ranges = chosen.items;
    return chosen.count == 1 && ranges->first == 0 && ranges->last == size - 1;
}

bool coverage_is_whole(struct catalog *catalog, const struct catalog_run *run)
{
    const struct choice *choice = catalog->choice;
    catalog_find_entries(catalog, run);
    if (choice->ranks.count && !has_every_rank(catalog))
        return false;
    for (uint32_t i = 0; i < catalog->entry_count; i++) {
        struct problem ignored;
        SCOPED struct process *process = process_read(catalog->entries[i].path, &ignored);
        if (process && !choice_admit(choice, process))
            return false;
    }
    return true;
}
