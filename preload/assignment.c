#include "preload/assignment.h"

#include <string.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "markers/thread_life.h"
#include "preload/next.h"

enum { MOST_POOLS = 32 };

struct assignments assignments;
THREAD_LOCAL struct assignment *current_assignment;

/* Assignments are in memory that a forked child inherits, so they are recycled here. */
static struct assignment *unused_assignments;

static struct {
    record_ref origin;
    struct slots slots;
} pools[MOST_POOLS];
static uint32_t pool_count;

void assignments_forget(void)
{
    assignments.assignments = assignments.main = unused_assignments = NULL;
    pool_count = 0;
    claims_forget();
}

struct assignment *assignment_add(enum record_thread_kind kind)
{
    struct assignment *assignment = unused_assignments;
    if (assignment)
        unused_assignments = assignment->next;
    else if (!(assignment = memory_keep(sizeof *assignment)))
        return NULL;
    *assignment = (struct assignment){.kind = kind,
                                      .slot = WHOLE_LIST,
                                      .given = NOTHING_YET,
                                      .next = assignments.assignments,
                                      .link = &assignments.assignments};
    if (assignment->next)
        assignment->next->link = &assignment->next;
    assignments.assignments = assignment;
    return assignment;
}

/* An overridden thread is not where its slot is. */
static void count_slot(const struct assignment *assignment, bool taken)
{
    if (assignment->pool && !assignment->overridden)
        (taken ? slots_take : slots_free)(assignment->pool, (uint32_t)assignment->slot);
}

void assignment_remove(struct assignment *assignment)
{
    count_slot(assignment, false);
    claim_drop(&assignment->claim);
    if (assignment == assignments.main) {
        assignments.main = NULL;
        for (uint32_t i = 0; i < pool_count; i++)
            slots_free(&pools[i].slots, 0);
    }
    *assignment->link = assignment->next;
    if (assignment->next)
        assignment->next->link = assignment->link;
    assignment->next = unused_assignments;
    unused_assignments = assignment;
}

struct slots *assignments_pool(record_ref origin)
{
    for (uint32_t i = 0; i < pool_count; i++)
        if (pools[i].origin == origin || i == MOST_POOLS - 1)
            return &pools[i].slots;
    struct slots *slots = &pools[pool_count].slots;
    if (!slots_open(slots, assignments.request.cpus.count))
        return NULL;
    pools[pool_count++].origin = origin;
    if (assignments.main)
        slots_take(slots, 0);
    return slots;
}

void assignment_pin(struct assignment *assignment, struct slots *pool, uint32_t slot,
                    enum record_reason reason)
{
    count_slot(assignment, false);
    assignment->pool = pool;
    assignment->slot = (int32_t)slot;
    assignment->placement = PLACEMENT_PINNED;
    assignment->reason = reason;
    count_slot(assignment, true);
}

void assignment_unpin(struct assignment *assignment, enum record_reason reason)
{
    count_slot(assignment, false);
    claim_drop(&assignment->claim);
    assignment->pool = NULL;
    assignment->slot = WHOLE_LIST;
    assignment->placement = PLACEMENT_NONE;
    assignment->reason = reason;
}

void assignment_override(struct assignment *assignment, enum record_reason reason)
{
    count_slot(assignment, false);
    claim_drop(&assignment->claim);
    assignment->overridden = true;
    assignment->override_reason = reason;
}

void assignment_hand_back(struct assignment *assignment)
{
    if (!assignment->overridden)
        return;
    assignment->overridden = false;
    count_slot(assignment, true);
}

void assignment_cpus(const struct assignment *assignment, struct cpuset *cpus)
{
    if (assignment->given < 0) {
        *cpus = assignments.whole_list;
        return;
    }
    memset(cpus, 0, sizeof *cpus);
    cpuset_add(cpus, (uint32_t)assignment->given);
}

static uint32_t cpu_of_slot(const struct assignment *assignment)
{
    return assignments.request.cpus.cpus[assignment->slot];
}

static bool is_kept_out(const struct assignment *assignment)
{
    return assignment->placement == PLACEMENT_PINNED && assignment->gave_way &&
           !assignment->had_cpu;
}

bool assignment_may_return(const struct assignment *assignment)
{
    return !claim_stands(&assignment->claim) && assignment->placement == PLACEMENT_PINNED &&
           !assignment->overridden && claims_cpu_is_open(cpu_of_slot(assignment));
}

static enum record_reason published_reason(const struct assignment *assignment)
{
    if (assignment->overridden)
        return assignment->override_reason;
    if (assignment->placement != PLACEMENT_PINNED || !assignment->gave_way)
        return assignment->reason;
    return is_kept_out(assignment) ? REASON_CPU_TAKEN : REASON_GAVE_WAY;
}

void assignment_publish(const struct assignment *assignment)
{
    struct record_thread *block = assignment->thread ? assignment->thread->block : NULL;
    if (!block)
        return;
    const enum record_placement placement = assignment->overridden    ? PLACEMENT_APPLICATION
                                            : is_kept_out(assignment) ? PLACEMENT_NONE
                                                                      : assignment->placement;
    block->kind = (uint8_t)assignment->kind;
    block->placement = (uint8_t)placement;
    block->reason = (uint8_t)published_reason(assignment);
    block->slot = placement == PLACEMENT_PINNED ? assignment->slot : -1;
    if (placement == PLACEMENT_PINNED)
        log_debug("thread %u (%d) has slot %d, CPU %u", block->index, block->tid, assignment->slot,
                  cpu_of_slot(assignment));
    else
        log_debug("thread %u (%d) is %s", block->index, block->tid,
                  placement == PLACEMENT_SKIPPED ? "skipped"
                  : assignment->overridden       ? "placed by the application"
                                                 : "not pinned");
}

/* A thread that has not run yet is known only to the C library, whose calls sys() does not check.
 */
static int set_affinity(const struct assignment *assignment, const struct cpuset *cpus)
{
    if (assignment->tid)
        return affinity_set(assignment->tid, cpus);
    if (!sandbox_allows(SYS_sched_setaffinity, NULL))
        return EPERM;
    return next()->pthread_setaffinity_np(assignment->handle, sizeof *cpus,
                                          (const cpu_set_t *)cpus);
}

static int give(struct assignment *assignment, int32_t given)
{
    const int32_t before = assignment->given;
    struct cpuset cpus;
    assignment->given = given;
    assignment_cpus(assignment, &cpus);
    const int error = set_affinity(assignment, &cpus);
    if (error)
        assignment->given = before;
    else if (assignment->thread)
        thread_note_cpus(assignment->thread, &cpus);
    return error;
}

static int give_place(struct assignment *assignment)
{
    if (assignment->slot == WHOLE_LIST)
        return give(assignment, WHOLE_LIST);
    if (claim_take(&assignment->claim, cpu_of_slot(assignment))) {
        const int error = give(assignment, (int32_t)cpu_of_slot(assignment));
        /* A CPU that was lent can be lost at any moment. */
        if (error)
            return error;
        assignment->had_cpu = true;
        if (claim_stands(&assignment->claim))
            return 0;
    }
    assignment->gave_way = true;
    return give(assignment, WHOLE_LIST);
}

void assignment_offer(struct assignment *assignment)
{
    if (assignment->tid && assignment->kind != THREAD_APP)
        claim_offer(&assignment->claim, assignment->tid);
}

static void note_refusal(struct assignment *assignment)
{
    claim_drop(&assignment->claim);
    assignment->placement = PLACEMENT_NONE;
    assignment->reason = REASON_REFUSED;
}

void assignments_give_up(void)
{
    assignments_notice_moves();
    for (struct assignment *assignment = assignments.assignments; assignment;
         assignment = assignment->next) {
        if (assignment->given < 0 || assignment->overridden || give(assignment, WHOLE_LIST) != 0)
            continue;
        note_refusal(assignment);
        assignment_publish(assignment);
    }
}

void assignment_apply(struct assignment *assignment)
{
    if (assignments.pinning && !assignment->overridden && (assignment->tid || assignment->handle)) {
        const int error = give_place(assignment);
        if (error) {
            log_warn_once("the kernel refused to pin a thread (%s); has the job's cpuset changed, "
                          "or is it in a sandbox?",
                          error_text(error));
            note_refusal(assignment);
        }
        assignment_offer(assignment);
    }
    assignment_publish(assignment);
}

void assignment_notice_move(struct assignment *assignment)
{
    if (!assignment || !assignment->tid || assignment->given == NOTHING_YET ||
        assignment->overridden || assignment->disturbed)
        return;
    const uint32_t widenings = assignment->widenings;
    struct cpuset cpus, given;
    assignment_cpus(assignment, &given);
    if (affinity_get(assignment->tid, &cpus) < 0 || cpuset_equal(&cpus, &given))
        return;
    const bool is_on_list = cpuset_equal(&cpus, &assignments.whole_list);
    if (is_on_list && (widenings % 2 || widenings != assignment->widenings))
        return;
    if (is_on_list && !claim_stands(&assignment->claim)) {
        assignment->given = WHOLE_LIST;
        assignment->gave_way = true;
    } else {
        assignment_override(assignment, REASON_FROM_OUTSIDE);
    }
    if (assignment->thread)
        thread_note_cpus(assignment->thread, &cpus);
    if (assignment_may_return(assignment))
        assignment_apply(assignment);
    else
        assignment_publish(assignment);
}

void assignments_notice_moves(void)
{
    for (struct assignment *assignment = assignments.assignments; assignment;
         assignment = assignment->next)
        assignment_notice_move(assignment);
}
