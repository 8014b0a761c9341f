#include "tools/perfrt/process.h"

#include <stdlib.h>
#include <string.h>

#include "base/records/multiplexing.h"
#include "tools/lib/perf_set.h"

struct sampled_set {
    struct open_set open; /* without groups if it is not wanted, or could not be opened */
    uint64_t last[SET_WORDS];
    double sums[EVENTS_MAX]; /* each interval scaled by its own coverage */
};

/* The record's number for an event of the plan, or -1. */
static int32_t recorded_as(const struct sampled_events *events, uint32_t planned)
{
    for (uint32_t e = 0; e < events->count; e++)
        if (events->items[e].source == SOURCE_PERF && events->items[e].planned == (int32_t)planned)
            return (int32_t)e;
    return -1;
}

static int open_if_recorded(struct open_set *open, const struct sampled_events *events,
                            int32_t thread)
{
    struct event_list list = events->plan->list;
    bool wanted = false;
    for (uint32_t member = 0; member < open->set->size; member++) {
        const int32_t recorded = recorded_as(events, open->set->members[member]);
        wanted |= recorded >= 0;
        /* The process may have other privileges than the sampler. */
        if (recorded >= 0)
            list.events[open->set->members[member]].count_kernel =
                !events->items[recorded].user_only;
    }
    return wanted ? set_open_on_threads(open, &list, &thread, 1, false) : 0;
}

struct sampled_set *sampled_counters_open(const struct sampled_events *events, int32_t thread,
                                          int *error)
{
    const struct plan *plan = events->plan;
    struct sampled_set *sets = plan->set_count ? calloc(plan->set_count, sizeof *sets) : NULL;
    if (plan->set_count && !sets)
        *error = -ENOMEM;
    for (uint32_t s = 0; sets && s < plan->set_count; s++) {
        sets[s].open.set = &plan->sets[s];
        const int result = open_if_recorded(&sets[s].open, events, thread);
        *error = result ? result : *error;
    }
    return sets;
}

void sampled_counters_read(struct sampled_set *sets, const struct sampled_events *events,
                           struct timeline_count counts[])
{
    for (struct sampled_set *set = sets; sets && set < sets + events->plan->set_count; set++) {
        uint64_t now[SET_WORDS];
        if (!set->open.groups || !set_read(&set->open, now))
            continue;
        const double coverage =
            multiplexed_coverage((double)(now[GROUP_RUNNING_NS] - set->last[GROUP_RUNNING_NS]),
                                 (double)(now[GROUP_ENABLED_NS] - set->last[GROUP_ENABLED_NS]));
        for (uint32_t member = 0; member < set->open.set->size; member++) {
            const uint32_t planned = set->open.set->members[member], word = GROUP_VALUES + member;
            const int32_t recorded = recorded_as(events, planned);
            if (coverage > 0)
                set->sums[member] += (double)(now[word] - set->last[word]) / coverage;
            if (recorded >= 0)
                counts[recorded] = (struct timeline_count){
                    set->sums[member] * events->plan->list.events[planned].scale, coverage};
        }
        memcpy(set->last, now, sizeof now);
    }
}

void sampled_counters_close(struct sampled_set *sets, const struct sampled_events *events)
{
    for (uint32_t s = 0; s < events->plan->set_count; s++)
        set_close(&sets[s].open);
    free(sets);
}
