/* What a thread is doing in its innermost OpenMP team. The runtimes' hooks say when that changes,
 * and the waits go into the tallies of base/records/openmp_format.h. */
#pragma once

#include "base/system/clock.h"
#include "markers/thread.h"

struct openmp_site;

enum activity {
    ACTIVITY_NONE, /* in no team that is measured */
    ACTIVITY_WORK,
    ACTIVITY_LAST_BARRIER, /* which has no end that a worker could see */
    WAIT_BARRIER,
    WAIT_TASKS,
    WAIT_CRITICAL,
    WAIT_LOCK,
    WAIT_ORDERED,
    ACTIVITIES
};

/* A member's part in one call of a construct, in ticks. It is final once the team has joined. */
struct share {
    uint64_t inside; /* the construct's region and that of its tasks */
    uint64_t waited; /* of that */
    struct record_tally *outer_wait;
};

struct member {
    enum activity activity;
    enum activity before_tasks; /* for OMPT: the wait within which the implicit task runs others */
    uint32_t trail;
    uint64_t since;            /* when the wait began */
    uint64_t waited, in_tasks; /* the second: those that it ran within waits */
    uint64_t task_began;       /* by member_work_clock() */
    const struct openmp_site *site;
    struct share *share;
    struct thread *thread;
    struct path *path;     /* of the open one of its two regions; null if that was refused */
    uint64_t ticks_before; /* that region's; without one, when it would have begun */
};

extern THREAD_LOCAL struct member this_member;

/* Whether a thread has been started that is no helper of MPI's. Until then every lock is free, and
 * timing it would cost many times the lock, and give only the clock's own time. */
extern __attribute__((visibility("hidden"))) _Atomic bool locks_have_rivals;

/* Around the construct's body. The end begins ACTIVITY_LAST_BARRIER. */
void member_begin(const struct openmp_site *site, uint32_t trail, struct share *share);
void member_end(void);

/* Not to or from ACTIVITY_NONE. */
void member_turn_to(enum activity next);

/* For a wait that was timed elsewhere. */
void member_add_wait(enum activity kind, uint64_t ticks);

ALWAYS_INLINE bool member_works(void)
{
    return this_member.activity == ACTIVITY_WORK;
}

ALWAYS_INLINE bool member_waits(void)
{
    return this_member.activity >= WAIT_BARRIER;
}

/* Stands still during a wait, and can only be read then. */
ALWAYS_INLINE uint64_t member_work_clock(void)
{
    return this_member.since - this_member.waited;
}

/* Before a task. Returns what member_resume() takes after it. */
ALWAYS_INLINE enum activity member_start_task(void)
{
    const enum activity before = this_member.activity;
    if (before > ACTIVITY_WORK) {
        this_member.task_began = member_work_clock();
        member_turn_to(ACTIVITY_WORK);
    }
    return before;
}

ALWAYS_INLINE void member_resume(enum activity before)
{
    if (before != this_member.activity && before && this_member.activity)
        member_turn_to(before);
}

/* Before a call that may wait, and likewise. A wait within a wait is part of it. */
ALWAYS_INLINE enum activity member_start_wait(enum activity kind)
{
    const enum activity before = this_member.activity;
    if (before == ACTIVITY_WORK) {
        this_member.activity = kind;
        this_member.since = ticks_now();
    }
    return before;
}
