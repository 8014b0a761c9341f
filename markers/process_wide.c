/* A process-wide region is an ordinary one of the calling thread, to which the other threads'
 * counts are added at its end. */
#include <string.h>

#include "backends/counters/usage.h"
#include "base/settings/log.h"
#include "base/system/float_state.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/feature.h"
#include "markers/frames.h"
#include "markers/instance.h"
#include "markers/life_cycle.h"
#include "markers/names.h"
#include "markers/regions.h"
#include "markers/thread_life.h"

/* The other threads' totals at one moment. */
struct others {
    uint64_t usage[USAGE_SLOTS];
    uint64_t columns[RECORD_MAX_COLUMNS]; /* right for perf events only */
    struct record_columns missing;
    bool has_usage;
    perfrt_region_t region;
    struct others *outer;
};

/* Takes the lock, which also keeps the caller's own signal handlers from the list. */
static struct others *read_others(void)
{
    LOCKED;
    struct others *others = memory_take(sizeof *others);
    if (others && process.plan.slots) {
        threads_add_others(others->columns, &others->missing);
        others->has_usage = usage_read_others(others->usage);
    }
    return others;
}

static void add_usage(uint64_t *values, const struct others *from, const struct others *to)
{
    KEEP_FLOAT_STATE;
    uint64_t change[USAGE_SLOTS];
    /* The process's and the caller's figures are not read at the same instant. */
    for (uint32_t slot = 0; slot < USAGE_SLOTS; slot++)
        change[slot] = (int64_t)(to->usage[slot] - from->usage[slot]) > 0
                           ? to->usage[slot] - from->usage[slot]
                           : 0;
    /* A region keeps the time off the CPU. */
    change[SLOT_CPU_TIME] = -(uint64_t)((double)change[SLOT_CPU_TIME] * 1e-9 * ticks_per_second());
    plan_add_usage(&process.plan, values, (const uint64_t[USAGE_SLOTS]){0}, change);
}

static void add_set(uint64_t *values, const struct counter_set *set, const struct others *from,
                    const struct others *to)
{
    if (runtime_is_preload && !process.header->dropped_threads &&
        !columns_have(&to->missing, (int32_t)set->column)) {
        for (uint32_t column = set->column; column < set->column + set->size + 2; column++)
            values[column] += to->columns[column] - from->columns[column];
        return;
    }
    /* As a set that never ran, which no reader takes for a count. */
    values[set->column + set->size] = 0;
    values[set->column + set->size + 1] = 1;
    log_warn_once(
        "process-wide regions have no hardware counts, since not every thread has counters%s",
        runtime_is_preload ? "" : "; start the program with perfrt run");
}

static void add_others(struct thread *thread, uint64_t *values, const struct others *from,
                       const struct others *to)
{
    const struct plan *plan = &process.plan;
    if (from && to && from->has_usage && to->has_usage) {
        add_usage(values, from, to);
        for (uint32_t i = 0; i < plan->set_count; i++)
            add_set(values, &plan->sets[i], from, to);
    } else {
        for (uint32_t column = 0; column < plan->columns; column++)
            columns_add(&thread->block->missing_in_regions, (int32_t)column);
    }
}

static struct others *take_begun(struct thread *thread, perfrt_region_t region)
{
    LOCKED;
    struct others **link = &thread->process_wide;
    while (*link && (*link)->region != region)
        link = &(*link)->outer;
    struct others *begun = *link;
    if (begun)
        *link = begun->outer;
    return begun;
}

/* Returns a handle, 0 if the runtime is off, or a negative errno. */
static perfrt_region_t region_of(const char *name)
{
    if (!process_ready())
        return process.header ? -EBUSY : 0;
    struct span text;
    const int error = regions_check_name(name, TERMINATED, &text);
    return error ? error : names_handle(RECORD_KIND_PROCESS_WIDE, text);
}

int perfrt_begin_all(const char *name)
{
    const struct instance *other = other_instance();
    if (other)
        return other->begin_all(name);
    const perfrt_region_t region = region_of(name);
    if (region <= 0)
        return region;

    struct others *begun = read_others();
    const int result = perfrt_enter(region);
    if (result != 0 || !begun) {
        memory_give(begun, sizeof *begun);
        return result;
    }
    begun->region = region;
    begun->outer = current_thread->process_wide;
    current_thread->process_wide = begun;
    return 0;
}

int perfrt_end_all(const char *name)
{
    const struct instance *other = other_instance();
    if (other)
        return other->end_all(name);
    const perfrt_region_t region = region_of(name);
    int result = region;
    struct thread *thread = region > 0 ? regions_lock_thread(&result) : NULL;
    if (!thread)
        return result;

    const struct frame *frame = frames_find(thread, region);
    uint64_t *const values = frame ? frame->path->region->values : NULL;
    result = regions_leave(thread, region);
    if (result != 0 || !values)
        return result;
    struct others *ended = read_others(), *begun = take_begun(thread, region);
    add_others(thread, values, begun, ended);
    memory_give(begun, sizeof *begun);
    memory_give(ended, sizeof *ended);
    return 0;
}
