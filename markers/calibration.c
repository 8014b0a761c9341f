#include "markers/calibration.h"

#include <inttypes.h>
#include <string.h>

#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/frames.h"
#include "markers/perfrt.h"
#include "markers/process.h"

enum { ROUNDS = 6, PAIRS = 8, DIGITS = sizeof " 18446744073709551615" };

/* A region that is in no record. */
struct scratch {
    struct path path;
    struct path *displaced;
    /* What path.region points at. */
    _Alignas(struct record_region) char block[sizeof(struct record_region) +
                                              RECORD_MAX_COLUMNS * sizeof(uint64_t)];
};

struct workspace {
    struct scratch outer, inner;
    /* The least over the rounds. */
    uint64_t pair_ticks, inside[RECORD_MAX_COLUMNS];
    char text[(RECORD_MAX_COLUMNS + 1) * DIGITS];
};

/* No name has such an id. */
enum { OUTER_ID = INT32_MAX, INNER_ID = INT32_MAX - 1 };

static void insert(struct thread *thread, struct scratch *scratch, const struct path *parent,
                   int32_t id)
{
    struct path **const bucket = paths_bucket(&thread->paths, parent, id);
    scratch->displaced = *bucket;
    scratch->path = (struct path){.parent = parent,
                                  .region = (struct record_region *)scratch->block,
                                  .id = id,
                                  .constant = NO_SPELLING,
                                  .follower = &no_path,
                                  .ceiling = UINT64_MAX,
                                  .same_bucket = *bucket};
    *bucket = &scratch->path;
}

static void take_out(struct thread *thread, const struct scratch *scratch)
{
    *paths_bucket(&thread->paths, scratch->path.parent, scratch->path.id) = scratch->displaced;
}

static void keep_least(uint64_t *least, uint64_t total)
{
    if (total / PAIRS < *least)
        *least = total / PAIRS;
}

/* A set that missed some of the round has counted too little. */
static bool all_sets_ran(const struct scratch *outer)
{
    for (uint32_t i = 0; i < process.plan.set_count; i++) {
        const uint64_t *times =
            outer->path.region->values + process.plan.sets[i].column + process.plan.sets[i].size;
        if (!times[0] || (int64_t)times[1] > (int64_t)times[0] / 4)
            return false;
    }
    return true;
}

static void run_round(struct workspace *work)
{
    const uint32_t columns = process.plan.columns;
    work->outer.path.region->ticks = work->inner.path.region->ticks = 0;
    memset(work->outer.path.region->values, 0, columns * sizeof(uint64_t));
    memset(work->inner.path.region->values, 0, columns * sizeof(uint64_t));
    perfrt_enter(OUTER_ID);
#pragma GCC unroll 8
    for (uint32_t pair = 0; pair < PAIRS; pair++) {
        perfrt_enter(INNER_ID);
        perfrt_leave(INNER_ID);
    }
    perfrt_leave(OUTER_ID);

    /* The outer region holds its own markers' inside too. */
    keep_least(&work->pair_ticks,
               work->outer.path.region->ticks - work->inner.path.region->ticks / PAIRS);
    for (uint32_t column = 0; column < columns && all_sets_ran(&work->outer); column++)
        keep_least(&work->inside[column], work->inner.path.region->values[column]);
}

static void append_cost(struct workspace *work, uint64_t cost)
{
    text_append(work->text, sizeof work->text, "%s%" PRIu64, work->text[0] ? " " : "",
                cost < UINT32_MAX ? cost : 0);
}

static bool counts_core_event(uint32_t column)
{
    for (uint32_t i = 0; i < process.plan.set_count; i++) {
        const struct counter_set *set = &process.plan.sets[i];
        if (column - set->column < set->size)
            return process.plan.list.events[set->members[0]].on_core;
    }
    return false;
}

void calibrate_markers(struct thread *thread)
{
    static uint32_t done_in = UINT32_MAX;
    if (__atomic_exchange_n(&done_in, process.forks, __ATOMIC_RELAXED) == process.forks)
        return;
    /* For the signals that it blocks: a handler's markers must not meet the scratch regions. */
    LOCKED;
    struct workspace *work = memory_take(sizeof *work);
    if (!work)
        return;
    memset(work->inside, 0xff, sizeof work->inside);
    work->pair_ticks = UINT64_MAX;
    insert(thread, &work->outer, thread->top->path, OUTER_ID);
    insert(thread, &work->inner, &work->outer.path, INNER_ID);
    frames_open_gate(thread);
    /* The slow way, which a thread that reads sockets always takes, needs real names. */
    for (uint32_t round = 0; round < ROUNDS && thread->gate != GATE_SLOW; round++)
        run_round(work);
    thread_set_busy(thread);
    take_out(thread, &work->inner);
    take_out(thread, &work->outer);
    frames_forget_guesses(thread);

    append_cost(work, work->pair_ticks);
    for (uint32_t column = 0; column < process.plan.columns; column++)
        append_cost(work, counts_core_event(column) ? work->inside[column] : 0);
    record_add_text(RECORD_TEXT_MARKER_COST, span_of(work->text));
    memory_give(work, sizeof *work);
}
