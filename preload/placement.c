#include "preload/placement.h"

#include "base/launcher.h"
#include "base/log.h"
#include "base/objects.h"
#include "base/record_writer.h"
#include "markers/feature.h"
#include "markers/process.h"
#include "markers/thread_block.h"
#include "pinning/origins.h"
#include "preload/children.h"
#include "preload/next.h"
#include "preload/openmp_binding.h"
#include "preload/team.h"

enum { GO_BUILD_ID_NOTE = 4 };

/* Go moves its work between threads and forks from them without the C library. */
static const char *go_object;

static void note_go_object(const void *contents, size_t size, void *context)
{
    (void)size, (void)context;
    go_object = objects_path_of(contents);
}

/* Such a process sets no mask, which could undo one that its parent is giving it just now. */
static bool began_on_whole_list;

/* The same in all processes of a run that share the list. */
static uint64_t name_of_list(void)
{
    const struct cpu_list *list = &seating.request.cpus;
    const uint64_t parts[] = {
        span_hash(span_of(process.run.out)),
        span_hash(span_of(process.run.id)),
        span_hash((struct span){(const char *)list->cpus, list->count * sizeof *list->cpus}),
    };
    return span_hash((struct span){(const char *)parts, sizeof parts});
}

static void configure(void)
{
    struct problem problem;
    struct cpuset first_cpus = {0};
    affinity_get(0, &first_cpus);
    if (!pin_request_read(&seating.request, &problem))
        log_warn("%s%s", problem.text,
                 seating.request.cpus.count ? "" : ". Threads are not pinned");
    seating.pinning = seating.request.cpus.count > 0;
    if (seating.pinning) {
        cpu_list_to_set(&seating.request.cpus, &seating.whole_list);
        pin_request_pass_on(&seating.request, true);
        began_on_whole_list = cpuset_equal(&first_cpus, &seating.whole_list);
        claims_configure(name_of_list(), &seating.whole_list);
        children_watch_forks();
    } else {
        affinity_get(0, &seating.whole_list);
    }
    if (!pin_request_apply_memory(&seating.request, &problem))
        log_warn("%s", problem.text);
    objects_each_note("Go", GO_BUILD_ID_NOTE, note_go_object, NULL);
}

void placement_pin_main(void)
{
    struct seat *seat = seating.main;
    if (!seat || (seat->reason != REASON_NO_WORKER && !seat_may_return(seat)))
        return;
    seat_notice_move(seat);
    if (seat->overridden)
        return;
    seat_pin(seat, NULL, 0, REASON_MAIN);
    seat_apply(seat);
}

static void begin_process(bool forked)
{
    if (forked)
        children_begin_forked();
    const bool application_chose =
        forked ? current_seat && current_seat->overridden : seating.request.application_chose;
    seats_forget();
    current_seat = NULL;
    if (seating.pinning)
        record_add_text(RECORD_TEXT_CPU_LIST, span_of(cpu_list_text(&seating.request.cpus)));
    teams_begin_process();

    struct seat *seat = seating.main = seat_add(THREAD_MAIN);
    if (!seat)
        return;
    seat->tid = process.pid;
    seat->reason = seating.pinning ? REASON_NO_WORKER : REASON_NOT_ASKED;
    if (application_chose)
        seat_override(seat, REASON_INHERITED);
    if (seating.pinning && (forked || began_on_whole_list))
        seat->given = WHOLE_LIST;
    /* A forked child gets the whole list even so, since it is often one of many. */
    if (seating.request.main_moves == MAIN_EARLY && !forked)
        placement_pin_main();
    else if (!forked && !began_on_whole_list)
        seat_apply(seat);
}

static void begin_markers(struct thread *thread)
{
    (void)thread;
    if (seating.request.main_moves == MAIN_AT_MARKER && current_seat == seating.main)
        placement_pin_main();
}

static void finish_process(void)
{
    seats_notice_moves();
    claims_release_all();
}

/* Attributes without an affinity report every CPU. */
static bool sets_affinity(const pthread_attr_t *attributes)
{
    struct cpuset cpus;
    return attributes && next()->pthread_attr_getaffinity_np &&
           next()->pthread_attr_getaffinity_np(attributes, sizeof cpus, (cpu_set_t *)&cpus) == 0 &&
           cpuset_count(&cpus) < CPUSET_MAX_CPUS;
}

static enum record_thread_kind classify(const struct creation *creation, const struct seat *creator)
{
    const enum record_thread_kind kind = origin_find(creation->origin)->kind;
    /* libomp's hidden helpers are a team like any other, started by a thread without argument. */
    if (kind == THREAD_OPENMP && (!creation->argument || (creator && creator->leads_helpers)))
        return THREAD_HELPER;
    if (kind != THREAD_APP)
        return kind;
    if (creator && (creator->mpi_depth || creator->kind == THREAD_MPI))
        return THREAD_MPI;
    return go_object && objects_path_of(creation->function) == go_object ? THREAD_HELPER
                                                                         : THREAD_APP;
}

/* A list that the user wrote is followed, and wraps around. In one that perfrt chose, two threads
 * on one slot could both be busy while the owner of the next one sleeps. */
static bool keeps_slots_apart(void)
{
    return seating.request.is_auto && !seating.request.mask.digits.length &&
           seating.request.cpus.count > 1;
}

static bool is_pinned_to(const struct seat *seat, int32_t slot)
{
    return seat->slot == slot && seat->placement == PLACEMENT_PINNED && !seat->overridden;
}

/* A pool's threads count for each other only: they usually fill the list, and rest meanwhile. */
static int32_t free_slot(const struct seat *seat, const struct slots *pool)
{
    for (uint32_t slot = 0; slot < pool->count; slot++) {
        if (pool->users[slot])
            continue;
        const struct seat *other = seat->kind == THREAD_APP ? seating.seats : NULL;
        while (other && !(other->kind == THREAD_OPENMP && is_pinned_to(other, (int32_t)slot)))
            other = other->next;
        if (!other)
            return (int32_t)slot;
    }
    return WHOLE_LIST;
}

void placement_clear_slot(const struct seat *member)
{
    for (struct seat *seat = keeps_slots_apart() ? seating.seats : NULL; seat; seat = seat->next) {
        if (seat == member || seat->kind != THREAD_APP || seat->confirmed ||
            !is_pinned_to(seat, member->slot))
            continue;
        seat_notice_move(seat);
        seat_unpin(seat, REASON_NO_FREE_SLOT);
        seat_apply(seat);
    }
}

static void choose_place(struct seat *seat, const struct thread_identity *identity)
{
    const struct skip_mask *mask = &seating.request.mask;
    const bool has_mask = mask->digits.length > 0;
    const bool is_helper = seat->kind == THREAD_MPI || seat->kind == THREAD_HELPER;
    if (has_mask ? skip_mask_has(mask, identity->index - 1) : is_helper) {
        seat->placement = PLACEMENT_SKIPPED;
        seat->reason = has_mask ? REASON_SKIP_MASK : REASON_HELPER;
        return;
    }
    /* An OpenMP thread gets its proper slot when it learns its number, usually the same one. */
    struct slots *pool = seats_pool(has_mask || seat->kind == THREAD_APP ? 0 : identity->origin);
    if (!pool)
        return;
    const int32_t slot = keeps_slots_apart() && seat->kind != THREAD_OPENMP
                             ? free_slot(seat, pool)
                             : (int32_t)slots_least_used(pool);
    if (slot == WHOLE_LIST)
        seat_unpin(seat, REASON_NO_FREE_SLOT);
    else
        seat_pin(seat, pool, (uint32_t)slot, REASON_LEAST_USED);
}

struct seat *placement_reserve(struct thread_identity *identity, const struct creation *creation)
{
    struct seat *creator = current_seat;
    const struct origin *origin = origin_find(creation->origin);
    seat_notice_move(creator);
    identity->kind = classify(creation, creator);
    struct seat *seat = seat_add(identity->kind);
    if (!seat)
        return NULL;
    seat->start_routine = creation->function;
    seat->leads_helpers = identity->kind == THREAD_HELPER && origin->kind == THREAD_OPENMP;

    if (identity->kind == THREAD_OPENMP && openmp_binds(openmp_family_of(origin)))
        seat_override(seat, REASON_OPENMP_PLACES);
    else if (!(creator && creator->mpi_depth) && sets_affinity(creation->attributes))
        seat_override(seat, REASON_SET_ITSELF);
    else if (creator && creator->overridden)
        seat_override(seat, REASON_INHERITED);
    else if (seating.pinning)
        choose_place(seat, identity);
    return seat;
}

void placement_cancel(struct seat *seat)
{
    if (seat)
        seat_remove(seat);
}

void placement_apply(struct seat *seat, pthread_t handle)
{
    if (!seat)
        return;
    seat->handle = handle;
    seat_apply(seat);
    /* A library starts its pool as it loads, whether or not the program will ever use it. */
    const bool may_stay_idle = seat->kind == THREAD_POOL && !seating.request.mask.digits.length;
    if (seat->placement == PLACEMENT_PINNED && !may_stay_idle)
        placement_pin_main();
}

void placement_begin_thread(struct seat *seat, struct thread *thread)
{
    if (seat && !thread) {
        /* Without state nothing tells of its end, so its seat cannot stay. */
        seat_remove(seat);
    } else if (seat) {
        current_seat = thread->placement = seat;
        seat->thread = thread;
        seat->tid = thread->tid;
        seat->handle = pthread_self();
        seat_offer(seat);
        seat_publish(seat);
    }
}

static void adopt(struct thread *thread)
{
    const bool is_main = thread->tid == process.pid;
    struct seat *seat = is_main ? seating.main : seat_add(THREAD_APP);
    placement_begin_thread(seat, thread);
    if (!seat || is_main || !seating.pinning)
        return;
    /* It has inherited its creator's CPU, and would compete with it. */
    seat->reason = REASON_NOT_SEEN;
    if (seating.main && seating.main->overridden)
        seat_override(seat, REASON_INHERITED);
    seat_apply(seat);
}

static void end_thread(struct thread *thread)
{
    struct seat *seat = thread->placement;
    current_seat = NULL;
    if (seat) {
        /* Its block has just been told where it is, which saves asking the kernel. */
        struct cpuset given;
        seat_cpus(seat, &given);
        if (thread->block && !thread_block_has_cpus(thread->block, &given))
            seat_notice_move(seat);
        team_release(seat);
        seat_remove(seat);
    }
}

/* A launcher hands its CPUs on to the ranks, and is nobody's object of study. */
static bool accepts_process(void)
{
    if (!launcher_is_this_process())
        return true;
    pin_request_undo_confinement();
    return false;
}

const struct feature placement_feature = {.accepts_process = accepts_process,
                                          .configure = configure,
                                          .process_begins = begin_process,
                                          .process_ends = finish_process,
                                          .affinity_freezes = seats_give_up,
                                          .bare_fork_begins = children_widen_for_fork,
                                          .bare_fork_ends = children_narrow_after_fork,
                                          .thread_adopted = adopt,
                                          .markers_begin = begin_markers,
                                          .thread_ends = end_thread};
