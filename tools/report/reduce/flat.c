#include "tools/report/reduce/flat.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/keyset.h"
#include "tools/lib/memory.h"
#include "tools/report/read/counts.h"

/* An outer call that never finished is in no number, so it hides nothing. */
static bool is_inner(const struct thread *thread, const uint32_t merged_into[], uint32_t index)
{
    for (uint32_t r = thread->regions[index].parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (merged_into[r] == merged_into[index] && thread->regions[r].calls)
            return true;
    return false;
}

static struct region empty_like(const struct region *region, uint32_t event_count)
{
    struct count *counts = new_array(event_count, sizeof *counts);
    for (uint32_t e = 0; e < event_count; e++)
        counts[e].coverage = 1;
    return (struct region){.name = region->name,
                           .kind = region->kind,
                           .parent = NO_PARENT,
                           .min = NAN,
                           .max = NAN,
                           .counts = counts};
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
            *sum = empty_like(region, event_count);
        sum->open |= region->open;
        sum->calls += region->calls;
        sum->self_time += region->self_time;
        if (!region->calls || is_inner(thread, merged_into, r)) {
            sum->inner_calls += region->calls;
            continue;
        }
        sum->time += region->time;
        sum->min = fmin(sum->min, region->min);
        sum->max = fmax(sum->max, region->max);
        counts_add(sum->counts, region->counts, event_count);
    }
    for (uint32_t r = 0; r < thread->region_count; r++)
        free(thread->regions[r].counts);
    free(thread->regions);
    thread->regions = flat;
    thread->region_count = names.count;
    free(merged_into);
    keyset_free(&names);
}
