#include "tools/report/findings/rank_roll.h"

#include <stdlib.h>

#include "tools/lib/memory.h"

static void extend(struct rank_ranges *ranges, int32_t rank)
{
    if (ranges->count && ranges->items[ranges->count - 1].last >= rank - 1)
        ranges->items[ranges->count - 1].last = rank;
    else
        *APPEND(ranges->items, ranges->count) = (struct rank_range){rank, rank};
}

void rank_roll_add(struct rank_roll *roll, const struct process *process)
{
    const struct record_header *header = &process->header;
    if (header->rank < 0)
        return;
    if (header->ranks > roll->size)
        roll->size = header->ranks;
    roll->picked |= process->picked;
    extend(&roll->present, header->rank);
    if (process->state != PROCESS_KILLED)
        return;
    extend(&roll->dead, header->rank);
    keyset_add(&roll->hosts_of_dead, 0, process->host ? process->host : "?");
}

struct rank_ranges rank_roll_missing(const struct rank_roll *roll)
{
    struct rank_ranges missing = {0};
    if (roll->picked)
        return missing;
    int64_t next = 0;
    for (uint32_t i = 0; i < roll->present.count; i++) {
        const struct rank_range *range = &roll->present.items[i];
        if (range->first > next)
            *APPEND(missing.items, missing.count) =
                (struct rank_range){(int32_t)next, range->first - 1};
        next = (int64_t)range->last + 1;
    }
    if (next < roll->size)
        *APPEND(missing.items, missing.count) = (struct rank_range){(int32_t)next, roll->size - 1};
    return missing;
}

void rank_roll_free(struct rank_roll *roll)
{
    free(roll->present.items);
    free(roll->dead.items);
    keyset_free(&roll->hosts_of_dead);
}
