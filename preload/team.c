#include "preload/team.h"

#include "base/lock.h"
#include "preload/placement.h"

/* The slots of each master's outermost team, so that two masters get different ones. */
static struct slots reserved;

void teams_begin_process(void)
{
    reserved = (struct slots){0};
}

void team_release(const struct seat *master)
{
    for (uint32_t i = 0; i < master->team_slots && reserved.users; i++)
        slots_free(&reserved, (master->team_base + i) % reserved.count);
}

/* Main's team has the first slots even if it comes second. The others choose again at their next
 * region; they read their reservation without the lock. */
static void make_way_for_main(void)
{
    for (struct seat *seat = seating.seats; seat; seat = seat->next) {
        team_release(seat);
        __atomic_store_n(&seat->team_slots, 0, __ATOMIC_RELAXED);
    }
}

static COLD void reserve_team(struct seat *master, uint32_t size)
{
    KEEP_ERRNO;
    LOCKED;
    seat_notice_move(master);
    placement_pin_main();
    if (master == seating.main)
        make_way_for_main();
    const uint32_t count = seating.request.cpus.count;
    master->team_slots = size < 1 ? 1 : size < count ? size : count;
    if (!reserved.users && !slots_open(&reserved, count))
        return;
    master->team_base = master == seating.main ? 0 : slots_least_used(&reserved);
    for (uint32_t i = 0; i < master->team_slots; i++)
        slots_take(&reserved, (master->team_base + i) % count);
}

struct team team_plan(enum openmp_family family, uint32_t size)
{
    struct seat *master = current_seat;
    if (!seating.pinning || !master || master->leads_helpers || openmp_binds(family))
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
static COLD void move(struct seat *seat, uint32_t slot, enum record_reason reason, bool is_worker)
{
    KEEP_ERRNO;
    LOCKED;
    if (seat->confirmed)
        seat_notice_move(seat);
    seat->confirmed = true;
    if (is_worker)
        seat->kind = THREAD_OPENMP;
    if (seat == seating.main)
        placement_pin_main();
    else if (!seating.request.mask.digits.length && seat->thread->block)
        seat_pin(seat, seats_pool(seat->thread->block->origin), slot, reason);
    seat_apply(seat);
    placement_clear_slot(seat);
}

uint32_t team_join(struct team team, uint32_t number, uint32_t size)
{
    struct seat *seat = current_seat;
    if (!seat)
        return 0;
    const uint32_t outer_stride = seat->stride;
    if (!team.stride)
        return outer_stride;

    const uint32_t count = seating.request.cpus.count;
    const uint64_t stride = (uint64_t)team.stride * size;
    /* Only its remainder matters, but it must stay above 0. */
    seat->stride = (uint32_t)(stride <= count ? stride : stride % count + count);
    if (seat->overridden || (number == 0 && outer_stride))
        return outer_stride;

    const uint64_t position = team.base + (uint64_t)number * team.stride;
    const uint32_t slot = (uint32_t)(position < count ? position : position % count);
    const bool goes_by_number = !seating.request.mask.digits.length;
    if (unlikely(!seat->confirmed || (goes_by_number && seat->slot != (int32_t)slot) ||
                 seat_may_return(seat)))
        move(seat, slot, team.stride > 1 ? REASON_OPENMP_NESTED : REASON_OPENMP_NUMBER, number > 0);
    return outer_stride;
}

void team_leave(uint32_t joined)
{
    if (current_seat)
        current_seat->stride = joined;
}
