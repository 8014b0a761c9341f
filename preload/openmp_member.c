#include "preload/openmp_member.h"

#include "base/records/openmp_format.h"
#include "markers/trails.h"
#include "preload/openmp_site.h"

THREAD_LOCAL struct member this_member;
_Atomic bool locks_have_rivals;

static const struct measure waits[ACTIVITIES] = {
    [WAIT_BARRIER] = {TALLY_OPENMP_WAIT, .key = "barrier", .outlives_reset = true},
    [WAIT_TASKS] = {TALLY_OPENMP_WAIT, .key = "taskwait", .outlives_reset = true},
    [WAIT_CRITICAL] = {TALLY_OPENMP_WAIT, .key = "critical", .outlives_reset = true},
    [WAIT_LOCK] = {TALLY_OPENMP_WAIT, .key = "lock", .outlives_reset = true},
    [WAIT_ORDERED] = {TALLY_OPENMP_WAIT, .key = "ordered", .outlives_reset = true},
};

/* False in a child that was forked within the construct: its regions are the parent's. */
ALWAYS_INLINE bool has_region(const struct member *member)
{
    return member->path && member->thread == current_thread && member->thread->frames;
}

/* The region's own timestamps serve, so that the parts add up to its time. */
ALWAYS_INLINE void enter(struct member *member, perfrt_region_t region)
{
    const bool entered = trail_enter(member->trail, region) == 0;
    struct thread *const thread = member->thread = current_thread;
    member->path =
        entered && thread->frames && thread->top->path->id == region ? thread->top->path : NULL;
    member->ticks_before = member->path ? member->path->region->ticks : ticks_now();
}

ALWAYS_INLINE void leave(struct member *member, perfrt_region_t region)
{
    perfrt_leave(region);
    const uint64_t ticks = has_region(member) ? member->path->region->ticks
                           : member->path     ? 0
                                              : ticks_now();
    if (ticks > member->ticks_before)
        member->share->inside += ticks - member->ticks_before;
    member->share->waited = member->waited;
}

void member_begin(const struct openmp_site *site, uint32_t trail, struct share *share)
{
    struct member *const member = &this_member;
    member->site = site;
    member->trail = trail;
    member->share = share;
    member->waited = member->in_tasks = 0;
    member->before_tasks = ACTIVITY_NONE;
    enter(member, site->region);
    *share = (struct share){0};
    member->activity = ACTIVITY_WORK;
}

static NOINLINE void add_tasks(const struct member *member)
{
    static const struct measure tasks = {.name = TALLY_OPENMP_TASKS};
    if (has_region(member) && (int64_t)member->in_tasks > 0)
        tally_add(path_tally(member->path, &tasks), member->in_tasks);
}

void member_end(void)
{
    struct member *const member = &this_member;
    if (unlikely(member->in_tasks))
        add_tasks(member);
    member->activity = ACTIVITY_LAST_BARRIER;
    leave(member, member->site->region);
}

/* The tally that was added last is most often the one. */
ALWAYS_INLINE struct record_tally *wait_tally(struct path *path, enum activity kind)
{
    return likely(path->tallies && path->tallies->measure == &waits[kind])
               ? path->tallies->block
               : path_tally(path, &waits[kind]);
}

void member_add_wait(enum activity kind, uint64_t ticks)
{
    struct member *const member = &this_member;
    /* Two CPUs' clocks may differ a little. */
    if ((int64_t)ticks < 0)
        return;
    member->waited += ticks;
    struct path *const path = has_region(member) ? member->thread->top->path : NULL;
    struct record_tally *const tally = path && path->region ? wait_tally(path, kind) : NULL;
    if (tally)
        tally->value += ticks;
}

/* Only the end of a task leads back into a wait. */
ALWAYS_INLINE void wait_again(struct member *member)
{
    member->since = ticks_now();
    member->in_tasks += member_work_clock() - member->task_began;
    member->task_began = member_work_clock();
}

void member_turn_to(enum activity next)
{
    struct member *const member = &this_member;
    const enum activity last = member->activity;
    member->activity = next;
    if (last >= WAIT_BARRIER)
        member_add_wait(last, ticks_now() - member->since);
    else if (last == ACTIVITY_LAST_BARRIER)
        enter(member, member->site->tasks_region);
    if (next >= WAIT_BARRIER)
        wait_again(member);
    else if (next == ACTIVITY_LAST_BARRIER)
        leave(member, member->site->tasks_region);
}
