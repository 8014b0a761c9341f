#include "tools/report/reduce/breakdown.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

/* Up to LISTED units are all kept; of more, EXTREMES at each end. */
enum { LISTED = 16, EXTREMES = 3 };

struct value share_time(const struct share *share)
{
    return succession_time(&share->elapsed, &share->time);
}

struct value share_self_time(const struct share *share)
{
    return succession_time(&share->elapsed_self, &share->self_time);
}

/* An unknown time comes last, as it is the likeliest to be of interest. */
static int least_time_first(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    const double x = fmin(share_time(a).number, INFINITY), y = fmin(share_time(b).number, INFINITY);
    return x != y ? ORDER(x, y) : ORDER(b->unit, a->unit);
}

static int by_unit(const void *left, const void *right)
{
    const struct share *a = left, *b = right;
    return ORDER(a->unit, b->unit);
}

static void keep_extremes(struct shares *shares)
{
    qsort(shares->items, shares->count, sizeof *shares->items, least_time_first);
    for (uint32_t i = EXTREMES; i < shares->count - EXTREMES; i++)
        release(shares->items[i].counts.by_event);
    memmove(shares->items + EXTREMES, shares->items + shares->count - EXTREMES,
            EXTREMES * sizeof *shares->items);
    shares->count = shares->settled = 2 * EXTREMES;
}

/* Takes the shares so far as complete. */
static void settle(struct shares *shares)
{
    for (; shares->settled < shares->count; shares->settled++) {
        struct share *share = &shares->items[shares->settled];
        if (!share->threads)
            continue;
        succession_finish(&share->elapsed);
        succession_finish(&share->elapsed_self);
        const struct value time = share_time(share);
        if (!shares->time.known || time.number > shares->time.max)
            shares->slowest_unit = share->unit;
        total_add_value(&shares->time, time);
    }
}

static struct share *share_of(const struct breakdown *breakdown, struct shares *shares,
                              uint32_t unit)
{
    /* Only a host can come back after another. */
    if (breakdown->by == BY_HOST) {
        ELEMENT(shares->items, shares->count, unit)->unit = unit;
        return &shares->items[unit];
    }
    if (!shares->count || shares->items[shares->count - 1].unit != unit) {
        settle(shares);
        if (!breakdown->keep_all && shares->count > LISTED)
            keep_extremes(shares);
        APPEND(shares->items, shares->count)->unit = unit;
    }
    return &shares->items[shares->count - 1];
}

static uint32_t unit_of(struct breakdown *breakdown, const struct process *process,
                        const struct thread *thread)
{
    const int32_t rank = process->header.rank;
    SCOPED_STRING name = breakdown->by == BY_HOST
                             ? new_string("%s", process->host ? process->host : "unknown")
                         : breakdown->by == BY_THREAD ? thread_label(thread->id, true)
                         : rank >= 0                  ? new_string("rank %d", rank)
                                                      : new_string("pid %d", process->header.pid);
    return keyset_add(&breakdown->units, 0, name)->id;
}

static void add_part(struct share *share, const struct process *process,
                     const struct thread *thread, const struct region *region,
                     const uint32_t events[], const char *loss)
{
    const struct value self = region ? region_self_time(region) : VALUE_UNKNOWN;
    struct value time = region                ? region_time(region)
                        : thread->threads > 1 ? VALUE_UNKNOWN
                                              : thread->known_time;
    value_limit(&time, value_at_least(0, loss));
    share->threads += thread->threads;
    share->calls += region ? region->calls : 0;
    share->loss = loss ? loss : share->loss;
    total_add_value(&share->time, time);
    total_add_value(&share->self_time, self);
    succession_add(&share->elapsed, process, thread, region, time.number);
    succession_add(&share->elapsed_self, process, thread, region, self.number);
    totals_add(&share->counts, events, region ? region_counts(region) : thread->counts,
               process->event_count);
    share->counts.parts += loss != NULL;
}

void breakdown_add(struct breakdown *breakdown, struct call_tree *tree,
                   const struct process *process, const uint32_t events[])
{
    if (!process->thread_count)
        return;
    /* Processes without a rank come first. Beside ranks they are launchers, and are left out. */
    if (breakdown->by == BY_RANK && process->header.rank >= 0 && !breakdown->has_ranks)
        *breakdown =
            (struct breakdown){.by = BY_RANK, .keep_all = breakdown->keep_all, .has_ranks = true};
    const char *const loss = process_loss(process);
    const char *const lacking =
        breakdown->by != BY_THREAD && process_lacks_threads(process) ? loss : NULL;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        const uint32_t unit = unit_of(breakdown, process, thread);
        add_part(share_of(breakdown, &breakdown->whole, unit), process, thread, NULL, events,
                 lacking);
        SCOPED uint32_t *paths = call_tree_paths(tree, thread);
        while (breakdown->region_count < tree->count)
            (void)APPEND(breakdown->regions, breakdown->region_count);
        for (uint32_t r = 0; r < thread->region_count; r++)
            if (thread->regions[r].calls || thread->regions[r].open)
                add_part(share_of(breakdown, &breakdown->regions[paths[r]], unit), process, thread,
                         &thread->regions[r], events, loss);
    }
}

static void finish(const struct breakdown *breakdown, struct shares *shares)
{
    settle(shares);
    uint32_t used = 0;
    for (uint32_t i = 0; i < shares->count; i++)
        if (shares->items[i].threads)
            shares->items[used++] = shares->items[i];
    shares->count = used;
    if (!breakdown->keep_all && shares->time.known + shares->time.unknown > LISTED)
        keep_extremes(shares);
    if (shares->count)
        qsort(shares->items, shares->count, sizeof *shares->items, by_unit);
}

void breakdown_finish(struct breakdown *breakdown)
{
    finish(breakdown, &breakdown->whole);
    for (uint32_t n = 0; n < breakdown->region_count; n++)
        finish(breakdown, &breakdown->regions[n]);
}
