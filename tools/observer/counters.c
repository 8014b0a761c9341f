#include "tools/observer/counters.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/records/multiplexing.h"

struct sampled_set {
    int fds[EVENT_MAX_PMUS * EVENTS_MAX]; /* group by group, each leader first */
    uint32_t fd_count;                    /* 0 if it could not be opened */
    uint64_t enabled, running, raw[EVENTS_MAX];
    double sums[EVENTS_MAX]; /* each interval scaled by its own coverage */
};

struct sampled_counters {
    uint32_t count;
    struct sampled_set sets[];
};

/* The record's number for an event of the plan, or -1. */
static int32_t recorded_as(const struct sampled_events *events, uint32_t planned)
{
    for (uint32_t e = 0; e < events->count; e++)
        if (events->items[e].source == SOURCE_PERF && events->items[e].planned == (int32_t)planned)
            return (int32_t)e;
    return -1;
}

static void close_set(struct sampled_set *set)
{
    while (set->fd_count)
        close(set->fds[--set->fd_count]);
}

static int open_set(struct sampled_set *set, const struct counter_set *planned,
                    const struct sampled_events *events, int32_t thread)
{
    bool wanted = false;
    for (uint32_t member = 0; member < planned->size; member++)
        wanted |= recorded_as(events, planned->members[member]) >= 0;
    for (uint32_t pmu = 0; wanted && pmu < planned->pmus; pmu++) {
        int leader = -1;
        for (uint32_t member = 0; member < planned->size; member++) {
            struct event event = events->plan->list.events[planned->members[member]];
            const int32_t recorded = recorded_as(events, planned->members[member]);
            /* The process may have other privileges than the sampler. */
            if (recorded >= 0)
                event.count_kernel = !events->items[recorded].user_only;
            const int fd = perf_open_on(&event, pmu, leader, thread);
            if (fd < 0)
                return fd;
            set->fds[set->fd_count++] = fd;
            leader = member ? leader : fd;
        }
        const int error = perf_enable(leader);
        if (error)
            return error;
    }
    return 0;
}

struct sampled_counters *sampled_counters_open(const struct sampled_events *events, int32_t thread,
                                               int *error)
{
    const struct plan *plan = events->plan;
    if (!plan->set_count)
        return NULL;
    struct sampled_counters *counters =
        calloc(1, sizeof *counters + plan->set_count * sizeof *counters->sets);
    if (!counters) {
        *error = -ENOMEM;
        return NULL;
    }
    counters->count = plan->set_count;
    for (uint32_t s = 0; s < plan->set_count; s++) {
        const int result = open_set(&counters->sets[s], &plan->sets[s], events, thread);
        if (result < 0) {
            *error = result;
            close_set(&counters->sets[s]);
        }
    }
    return counters;
}

/* Returns the coverage since the last call, or -1 on failure. */
static double advance(struct sampled_set *set, const struct counter_set *planned)
{
    uint64_t enabled = 0, running = 0, raw[EVENTS_MAX] = {0};
    for (uint32_t leader = 0; leader < set->fd_count; leader += planned->size) {
        uint64_t reading[GROUP_VALUES + EVENTS_MAX];
        const size_t size = (GROUP_VALUES + planned->size) * sizeof *reading;
        if (read(set->fds[leader], reading, size) != (ssize_t)size)
            return -1;
        enabled = reading[GROUP_ENABLED_NS];
        running += reading[GROUP_RUNNING_NS];
        for (uint32_t member = 0; member < planned->size; member++)
            raw[member] += reading[GROUP_VALUES + member];
    }
    const double coverage =
        multiplexed_coverage((double)(running - set->running), (double)(enabled - set->enabled));
    for (uint32_t member = 0; member < planned->size; member++) {
        if (coverage > 0)
            set->sums[member] += (double)(raw[member] - set->raw[member]) / coverage;
        set->raw[member] = raw[member];
    }
    set->enabled = enabled;
    set->running = running;
    return coverage;
}

void sampled_counters_read(struct sampled_counters *counters, const struct sampled_events *events,
                           struct timeline_count counts[])
{
    for (uint32_t s = 0; counters && s < counters->count; s++) {
        const struct counter_set *planned = &events->plan->sets[s];
        struct sampled_set *set = &counters->sets[s];
        const double coverage = set->fd_count ? advance(set, planned) : -1;
        for (uint32_t member = 0; coverage >= 0 && member < planned->size; member++) {
            const int32_t recorded = recorded_as(events, planned->members[member]);
            const double scale = events->plan->list.events[planned->members[member]].scale;
            if (recorded >= 0)
                counts[recorded] = (struct timeline_count){set->sums[member] * scale, coverage};
        }
    }
}

void sampled_counters_close(struct sampled_counters *counters)
{
    for (uint32_t s = 0; counters && s < counters->count; s++)
        close_set(&counters->sets[s]);
    free(counters);
}
