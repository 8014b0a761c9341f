/* Reading and resetting a region's totals in the running program. */
#include <string.h>

#include "base/records/multiplexing.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/instance.h"
#include "markers/perfrt.h"
#include "markers/process.h"
#include "markers/regions.h"

struct query {
    perfrt_totals_t *totals;
    const char *event;
    double *count;
};

typedef int answer(struct thread *thread, int32_t id, const struct query *query);

/* The outer call of a recursion holds the inner one's time and counts already. A placeholder
 * (markers/trails.h) holds nothing. */
static bool is_inside_itself(const struct path *path)
{
    for (const struct path *outer = path->parent; outer; outer = outer->parent)
        if (outer->id == path->id && (outer->ceiling || outer->region->open))
            return true;
    return false;
}

/* In a folded row, what earlier threads left there is not the caller's. */
#define OWN(path, field)                                                                           \
    ((path)->region->field - ((path)->inherited ? (path)->inherited->field : 0))

/* Only paths with a finished call have totals. */
#define EACH_PATH_OF(path, thread, wanted)                                                         \
    for (struct path * (path) = (thread)->paths.used; (path); (path) = (path)->next_used)          \
        if ((path)->id == (wanted))

static int answer_totals(struct thread *thread, int32_t id, const struct query *query)
{
    uint64_t calls = 0, ticks = 0, self_ticks = 0, min = UINT64_MAX, max = 0;
    EACH_PATH_OF(path, thread, id)
    {
        calls += OWN(path, calls);
        ticks += is_inside_itself(path) ? 0 : OWN(path, ticks);
        self_ticks += OWN(path, self_ticks);
        min = path->shortest < min ? path->shortest : min;
        max = path->ceiling > max ? path->ceiling - 1 : max;
    }
    const double rate = ticks_per_second();
    *query->totals = (perfrt_totals_t){.calls = calls,
                                       .time = (double)ticks / rate,
                                       .self_time = (double)self_ticks / rate,
                                       .min = calls ? (double)min / rate : 0,
                                       .max = calls ? (double)max / rate : 0};
    return 0;
}

static int answer_count(struct thread *thread, int32_t id, const struct query *query)
{
    const struct event_list *list = &process.plan.list;
    uint32_t index = 0;
    while (index < list->count &&
           !span_is(span_trim(span_of(query->event)), list->events[index].name))
        index++;
    int32_t timing = RECORD_NO_COLUMN;
    const int32_t column =
        index < list->count ? plan_column(&process.plan, index, &timing) : RECORD_NO_COLUMN;
    if (column == RECORD_NO_COLUMN || columns_have(&thread->block->missing_in_regions, column))
        return -ENODATA;

    uint64_t value = 0, ticks = 0, running = 0, missed = 0;
    EACH_PATH_OF(path, thread, id)
    {
        if (is_inside_itself(path))
            continue;
        value += OWN(path, values[column]);
        ticks += OWN(path, ticks);
        running += timing == RECORD_NO_COLUMN ? 0 : OWN(path, values[timing]);
        missed += timing == RECORD_NO_COLUMN ? 0 : OWN(path, values[timing + 1]);
    }
    double count = (double)value * list->events[index].scale;
    if (list->events[index].source == SOURCE_CPU_CLOCK)
        count = ticks > value ? (double)(ticks - value) * 1e9 / ticks_per_second() : 0;
    const double coverage =
        multiplexed_coverage((double)(int64_t)running, (double)(int64_t)(running + missed));
    if (coverage == 0)
        return -ENODATA;
    *query->count = count / coverage;
    return 0;
}

static int answer_reset(struct thread *thread, int32_t id, const struct query *query)
{
    (void)query;
    static const struct measure forgotten = {.name = TALLY_FORGOTTEN_CALLS};
    static const struct record_region unused = {.min_ticks = UINT64_MAX};
    EACH_PATH_OF(path, thread, id)
    {
        struct record_region *region = path->region;
        const struct record_region *before = path->inherited ? path->inherited : &unused;
        if (OWN(path, calls))
            tally_add(path_tally(path, &forgotten), OWN(path, calls));
        path->shortest = UINT64_MAX;
        path->ceiling = 1;
        region->calls = before->calls;
        region->ticks = before->ticks;
        region->self_ticks = before->self_ticks;
        region->min_ticks = before->min_ticks;
        region->max_ticks = before->max_ticks;
        for (uint32_t column = 0; column < process.plan.columns; column++)
            region->values[column] = path->inherited ? path->inherited->values[column] : 0;
        for (const struct path_tally *tally = path->tallies; tally; tally = tally->next) {
            if (tally->measure->outlives_reset && path->parent->region)
                tally_add(path_tally((struct path *)path->parent, tally->measure),
                          tally->block->value);
            if (tally->measure != &forgotten)
                tally->block->value = 0;
        }
        if (thread->watches_regions)
            TELL_FEATURES(region_is_reset, path);
    }
    return 0;
}

static bool thread_knows(const struct thread *thread, const struct name *name)
{
    EACH_PATH_OF(path, thread, name->id)
    {
        return true;
    }
    return frames_find(thread, name->id) != NULL;
}

/* `if_off` is the result where the runtime is disabled. */
static int ask(const char *text, answer *function, const struct query *query, int if_off)
{
    int result;
    struct thread *thread = regions_lock_thread(&result);
    if (!thread)
        return result ? result : if_off;
    struct span checked;
    result = regions_check_name(text, TERMINATED, &checked);
    if (result == 0) {
        const struct name *name = names_find(checked);
        result = name && thread_knows(thread, name) ? function(thread, name->id, query) : -ENOENT;
    }
    frames_open_gate(thread);
    return result;
}

int perfrt_read(const char *name, perfrt_totals_t *totals)
{
    const struct instance *other = other_instance();
    if (other)
        return other->read(name, totals);
    return totals ? ask(name, answer_totals, &(struct query){.totals = totals}, -ENODATA) : -EINVAL;
}

int perfrt_read_count(const char *name, const char *event, double *count)
{
    const struct instance *other = other_instance();
    if (other)
        return other->read_count(name, event, count);
    if (!event || !count)
        return -EINVAL;
    return ask(name, answer_count, &(struct query){.event = event, .count = count}, -ENODATA);
}

int perfrt_reset(const char *name)
{
    const struct instance *other = other_instance();
    return other ? other->reset(name) : ask(name, answer_reset, NULL, 0);
}
