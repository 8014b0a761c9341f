#include "preload/seat.h"

#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/sys.h"
#include "markers/thread_life.h"
#include "preload/next.h"

enum { MOST_POOLS = 32 };

struct seating seating;
THREAD_LOCAL struct seat *current_seat;

/* Seats are in memory that a forked child inherits, so they are recycled here. */
static struct seat *unused_seats;

static struct {
    record_ref origin;
    struct slots slots;
} pools[MOST_POOLS];
static uint32_t pool_count;

void seats_forget(void)
{
    seating.seats = seating.main = unused_seats = NULL;
    pool_count = 0;
    claims_forget();
}

struct seat *seat_add(enum record_thread_kind kind)
{
    struct seat *seat = unused_seats;
    if (seat)
        unused_seats = seat->next;
    else if (!(seat = memory_keep(sizeof *seat)))
        return NULL;
    *seat = (struct seat){.kind = kind,
                          .slot = WHOLE_LIST,
                          .given = NOTHING_YET,
                          .next = seating.seats,
                          .link = &seating.seats};
    if (seat->next)
        seat->next->link = &seat->next;
    seating.seats = seat;
    return seat;
}

/* An overridden thread is not where its slot is. */
static void count_slot(const struct seat *seat, bool taken)
{
    if (seat->pool && !seat->overridden)
        (taken ? slots_take : slots_free)(seat->pool, (uint32_t)seat->slot);
}

void seat_remove(struct seat *seat)
{
    count_slot(seat, false);
    claim_drop(&seat->claim);
    if (seat == seating.main) {
        seating.main = NULL;
        for (uint32_t i = 0; i < pool_count; i++)
            slots_free(&pools[i].slots, 0);
    }
    *seat->link = seat->next;
    if (seat->next)
        seat->next->link = seat->link;
    seat->next = unused_seats;
    unused_seats = seat;
}

struct slots *seats_pool(record_ref origin)
{
    for (uint32_t i = 0; i < pool_count; i++)
        if (pools[i].origin == origin || i == MOST_POOLS - 1)
            return &pools[i].slots;
    struct slots *slots = &pools[pool_count].slots;
    if (!slots_open(slots, seating.request.cpus.count))
        return NULL;
    pools[pool_count++].origin = origin;
    if (seating.main)
        slots_take(slots, 0);
    return slots;
}

void seat_pin(struct seat *seat, struct slots *pool, uint32_t slot, enum record_reason reason)
{
    count_slot(seat, false);
    seat->pool = pool;
    seat->slot = (int32_t)slot;
    seat->placement = PLACEMENT_PINNED;
    seat->reason = reason;
    count_slot(seat, true);
}

void seat_unpin(struct seat *seat, enum record_reason reason)
{
    count_slot(seat, false);
    claim_drop(&seat->claim);
    seat->pool = NULL;
    seat->slot = WHOLE_LIST;
    seat->placement = PLACEMENT_NONE;
    seat->reason = reason;
}

void seat_override(struct seat *seat, enum record_reason reason)
{
    count_slot(seat, false);
    claim_drop(&seat->claim);
    seat->overridden = true;
    seat->override_reason = reason;
}

void seat_hand_back(struct seat *seat)
{
    if (!seat->overridden)
        return;
    seat->overridden = false;
    count_slot(seat, true);
}

void seat_cpus(const struct seat *seat, struct cpuset *cpus)
{
    if (seat->given < 0) {
        *cpus = seating.whole_list;
        return;
    }
    memset(cpus, 0, sizeof *cpus);
    cpuset_add(cpus, (uint32_t)seat->given);
}

static uint32_t cpu_of_slot(const struct seat *seat)
{
    return seating.request.cpus.cpus[seat->slot];
}

static bool is_kept_out(const struct seat *seat)
{
    return seat->placement == PLACEMENT_PINNED && seat->gave_way && !seat->had_cpu;
}

bool seat_may_return(const struct seat *seat)
{
    return !claim_stands(&seat->claim) && seat->placement == PLACEMENT_PINNED &&
           !seat->overridden && claims_cpu_is_open(cpu_of_slot(seat));
}

static enum record_reason published_reason(const struct seat *seat)
{
    if (seat->overridden)
        return seat->override_reason;
    if (seat->placement != PLACEMENT_PINNED || !seat->gave_way)
        return seat->reason;
    return is_kept_out(seat) ? REASON_CPU_TAKEN : REASON_GAVE_WAY;
}

void seat_publish(const struct seat *seat)
{
    struct record_thread *block = seat->thread ? seat->thread->block : NULL;
    if (!block)
        return;
    const enum record_placement placement = seat->overridden    ? PLACEMENT_APPLICATION
                                            : is_kept_out(seat) ? PLACEMENT_NONE
                                                                : seat->placement;
    block->kind = (uint8_t)seat->kind;
    block->placement = (uint8_t)placement;
    block->reason = (uint8_t)published_reason(seat);
    block->slot = placement == PLACEMENT_PINNED ? seat->slot : -1;
    if (placement == PLACEMENT_PINNED)
        log_debug("thread %u (%d) has slot %d, CPU %u", block->index, block->tid, seat->slot,
                  cpu_of_slot(seat));
    else
        log_debug("thread %u (%d) is %s", block->index, block->tid,
                  placement == PLACEMENT_SKIPPED ? "skipped"
                  : seat->overridden             ? "placed by the application"
                                                 : "not pinned");
}

/* A thread that has not run yet is known only to the C library, whose calls sys() does not check.
 */
static int set_affinity(const struct seat *seat, const struct cpuset *cpus)
{
    if (seat->tid)
        return affinity_set(seat->tid, cpus);
    if (!sandbox_allows(SYS_sched_setaffinity, NULL))
        return EPERM;
    return next()->pthread_setaffinity_np(seat->handle, sizeof *cpus, (const cpu_set_t *)cpus);
}

static int give(struct seat *seat, int32_t given)
{
    const int32_t before = seat->given;
    struct cpuset cpus;
    seat->given = given;
    seat_cpus(seat, &cpus);
    const int error = set_affinity(seat, &cpus);
    if (error)
        seat->given = before;
    else if (seat->thread)
        thread_note_cpus(seat->thread, &cpus);
    return error;
}

static int give_place(struct seat *seat)
{
    if (seat->slot == WHOLE_LIST)
        return give(seat, WHOLE_LIST);
    if (claim_take(&seat->claim, cpu_of_slot(seat))) {
        const int error = give(seat, (int32_t)cpu_of_slot(seat));
        /* A CPU that was lent can be lost at any moment. */
        if (error)
            return error;
        seat->had_cpu = true;
        if (claim_stands(&seat->claim))
            return 0;
    }
    seat->gave_way = true;
    return give(seat, WHOLE_LIST);
}

void seat_offer(struct seat *seat)
{
    if (seat->tid && seat->kind != THREAD_APP)
        claim_offer(&seat->claim, seat->tid);
}

static void note_refusal(struct seat *seat)
{
    claim_drop(&seat->claim);
    seat->placement = PLACEMENT_NONE;
    seat->reason = REASON_REFUSED;
}

void seats_give_up(void)
{
    seats_notice_moves();
    for (struct seat *seat = seating.seats; seat; seat = seat->next) {
        if (seat->given < 0 || seat->overridden || give(seat, WHOLE_LIST) != 0)
            continue;
        note_refusal(seat);
        seat_publish(seat);
    }
}

void seat_apply(struct seat *seat)
{
    if (seating.pinning && !seat->overridden && (seat->tid || seat->handle)) {
        const int error = give_place(seat);
        if (error) {
            log_warn_once("the kernel refused to pin a thread (%s); has the job's cpuset changed, "
                          "or is it in a sandbox?",
                          error_text(error));
            note_refusal(seat);
        }
        seat_offer(seat);
    }
    seat_publish(seat);
}

void seat_notice_move(struct seat *seat)
{
    if (!seat || !seat->tid || seat->given == NOTHING_YET || seat->overridden || seat->disturbed)
        return;
    const uint32_t widenings = seat->widenings;
    struct cpuset cpus, given;
    seat_cpus(seat, &given);
    if (affinity_get(seat->tid, &cpus) < 0 || cpuset_equal(&cpus, &given))
        return;
    const bool is_on_list = cpuset_equal(&cpus, &seating.whole_list);
    if (is_on_list && (widenings % 2 || widenings != seat->widenings))
        return;
    if (is_on_list && !claim_stands(&seat->claim)) {
        seat->given = WHOLE_LIST;
        seat->gave_way = true;
    } else {
        seat_override(seat, REASON_FROM_OUTSIDE);
    }
    if (seat->thread)
        thread_note_cpus(seat->thread, &cpus);
    if (seat_may_return(seat))
        seat_apply(seat);
    else
        seat_publish(seat);
}

void seats_notice_moves(void)
{
    for (struct seat *seat = seating.seats; seat; seat = seat->next)
        seat_notice_move(seat);
}
