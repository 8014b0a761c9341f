#include "preload/team.h"

#include "base/system/lock.h"
#include "preload/placement.h"

/* The slots of each master's outermost team, so that two masters get different ones. */
static struct slots reserved;

void teams_begin_process(void)
{
    reserved = (struct slots){0};
}

void team_release(const struct assignment *master)
{
    for (uint32_t i = 0; i < master->team_slots && reserved.users; i++)
        slots_free(&reserved, (master->team_base + i) % reserved.count);
}

/* Main's team has the first slots even if it comes second. The others choose again at their next
 * region; they read their reservation without the lock. */
static void make_way_for_main(void)
{
    for (struct assignment *assignment = assignments.assignments; assignment;
         assignment = assignment->next) {
        team_release(assignment);
        __atomic_store_n(&assignment->team_slots, 0, __ATOMIC_RELAXED);
    }
}

static COLD void reserve_team(struct assignment *master, uint32_t size)
{
    KEEP_ERRNO;
    LOCKED;
    assignment_notice_move(master);
    placement_pin_main();
    if (master == assignments.main)
        make_way_for_main();
    const uint32_t count = assignments.request.cpus.count;
    master->team_slots = size < 1 ? 1 : size < count ? size : count;
    if (!reserved.users && !slots_open(&reserved, count))
        return;
    master->team_base = master == assignments.main ? 0 : slots_least_used(&reserved);
    for (uint32_t i = 0; i < master->team_slots; i++)
        slots_take(&reserved, (master->team_base + i) % count);
}

struct team team_plan(enum openmp_family family, uint32_t size)
{
    struct assignment *master = current_assignment;
    if (!assignments.pinning || !master || master->leads_helpers || openmp_binds(family))
        return (struct team){0};
    if (master->stride)
        return (struct team){master->slot == WHOLE_LIST ? 0 : (uint32_t)master->slot,
                             master->stride};
    /* A thread that runs a region by itself has a slot already, and slot 0 is main's. */
    if (size == 1 && master->kind != THREAD_MAIN)
        return (struct team){0};
    if (unlikely(!__atomic_load_n(&master->team_slots, __ATOMIC_RELAXED)))
        reserve_team(master, size);
    return (struct team){master->team_base, 1};
}

/* The first time, the mask is set even if the books are right: a runtime that has just started may
 * have reset it unseen. */
static COLD void move(struct assignment *assignment, uint32_t slot, enum record_reason reason,
                      bool is_worker)
{
    KEEP_ERRNO;
    LOCKED;
    if (assignment->confirmed)
        assignment_notice_move(assignment);
    assignment->confirmed = true;
    if (is_worker)
        assignment->kind = THREAD_OPENMP;
    if (assignment == assignments.main)
        placement_pin_main();
    else if (!assignments.request.mask.digits.length && assignment->thread->block)
        assignment_pin(assignment, assignments_pool(assignment->thread->block->origin), slot,
                       reason);
    assignment_apply(assignment);
    placement_clear_slot(assignment);
}

uint32_t team_join(struct team team, uint32_t number, uint32_t size)
{
    struct assignment *assignment = current_assignment;
    if (!assignment)
        return 0;
    const uint32_t outer_stride = assignment->stride;
    if (!team.stride)
        return outer_stride;

    const uint32_t count = assignments.request.cpus.count;
    const uint64_t stride = (uint64_t)team.stride * size;
    /* Only its remainder matters, but it must stay above 0. */
    assignment->stride = (uint32_t)(stride <= count ? stride : stride % count + count);
    if (assignment->overridden || (number == 0 && outer_stride))
        return outer_stride;

    const uint64_t position = team.base + (uint64_t)number * team.stride;
    const uint32_t slot = (uint32_t)(position < count ? position : position % count);
    const bool goes_by_number = !assignments.request.mask.digits.length;
    if (unlikely(!assignment->confirmed || (goes_by_number && assignment->slot != (int32_t)slot) ||
                 assignment_may_return(assignment)))
        move(assignment, slot, team.stride > 1 ? REASON_OPENMP_NESTED : REASON_OPENMP_NUMBER,
             number > 0);
    return outer_stride;
}

void team_leave(uint32_t joined)
{
    if (current_assignment)
        current_assignment->stride = joined;
}
