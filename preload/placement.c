#include "preload/placement.h"

#include "base/elf/objects.h"
#include "base/launchers/launcher.h"
#include "base/records/writer.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "markers/feature.h"
#include "markers/process.h"
#include "markers/thread_block.h"
#include "pinning/gpus.h"
#include "pinning/threads.h"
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
    const struct cpu_list *list = &assignments.request.cpus;
    const uint64_t parts[] = {
        span_hash(span_of(process.run.out)),
        span_hash(span_of(process.run.id)),
        span_hash((struct span){(const char *)list->cpus, list->count * sizeof *list->cpus}),
    };
    return span_hash((struct span){(const char *)parts, sizeof parts});
}

static struct {
    bool are_unread;
    const char *text;
    int32_t noted_in; /* the process whose record has it */
} gpus;

static int read_gpus(void *unused)
{
    (void)unused;
    gpus.text = gpus_describe();
    return 0;
}

static void read_gpus_privately(void)
{
    with_private_table(read_gpus, NULL);
}

/* It takes five files for each GPU, so only ranks pay for it, and processes with threads: a GPU's
 * library starts one. */
static void note_gpus(void)
{
    if (gpus.are_unread)
        run_on_own_stack(read_gpus_privately);
    gpus.are_unread = false;
    if (gpus.text && gpus.noted_in != process.pid)
        record_add_text(RECORD_TEXT_GPUS, span_of(gpus.text));
    gpus.noted_in = process.pid;
}

static void note_gpus_of_rank(void)
{
    if (process.header->rank >= 0 || setting(SETTING_GPUS))
        note_gpus();
}

static void configure(void)
{
    struct problem problem;
    struct cpuset first_cpus = {0};
    affinity_get(0, &first_cpus);
    if (!pin_request_read(&assignments.request, &problem)) {
        /* No ancestor has seen what a wrapper chose. */
        const bool was_muted = log_mute(false);
        log_mute(was_muted && !assignments.request.wrapper_chose_gpus);
        log_warn("%s%s", problem.text,
                 assignments.request.cpus.count ? "" : ". Threads are not pinned");
        log_mute(was_muted);
    }
    pin_request_pass_on(&assignments.request, true);
    assignments.pinning = assignments.request.cpus.count > 0;
    if (assignments.pinning) {
        cpu_list_to_set(&assignments.request.cpus, &assignments.whole_list);
        began_on_whole_list = cpuset_equal(&first_cpus, &assignments.whole_list);
        claims_configure(name_of_list(), &assignments.whole_list);
        children_watch_forks();
    } else {
        affinity_get(0, &assignments.whole_list);
    }
    if (!pin_request_apply_memory(&assignments.request, &problem))
        log_warn("%s", problem.text);
    gpus.are_unread = gpus_keep_variables();
    objects_each_note("Go", GO_BUILD_ID_NOTE, note_go_object, NULL);
}

void placement_pin_main(void)
{
    struct assignment *assignment = assignments.main;
    if (!assignment ||
        (assignment->reason != REASON_NO_WORKER && !assignment_may_return(assignment)))
        return;
    assignment_notice_move(assignment);
    if (assignment->overridden)
        return;
    assignment_pin(assignment, NULL, 0, REASON_MAIN);
    assignment_apply(assignment);
}

static void begin_process(bool forked)
{
    if (forked)
        children_begin_forked();
    const bool application_chose = forked ? current_assignment && current_assignment->overridden
                                          : assignments.request.application_chose;
    assignments_forget();
    current_assignment = NULL;
    if (assignments.pinning)
        record_add_text(RECORD_TEXT_CPU_LIST, span_of(cpu_list_text(&assignments.request.cpus)));
    teams_begin_process();

    struct assignment *assignment = assignments.main = assignment_add(THREAD_MAIN);
    if (!assignment)
        return;
    assignment->tid = process.pid;
    assignment->reason = assignments.pinning ? REASON_NO_WORKER : REASON_NOT_ASKED;
    if (application_chose)
        assignment_override(assignment, REASON_INHERITED);
    if (assignments.pinning && (forked || began_on_whole_list))
        assignment->given = WHOLE_LIST;
    /* A forked child gets the whole list even so, since it is often one of many. */
    if (assignments.request.main_moves == MAIN_EARLY && !forked)
        placement_pin_main();
    else if (!forked && !began_on_whole_list)
        assignment_apply(assignment);
}

static void begin_markers(struct thread *thread)
{
    (void)thread;
    if (assignments.request.main_moves == MAIN_AT_MARKER && current_assignment == assignments.main)
        placement_pin_main();
}

static void finish_process(void)
{
    assignments_notice_moves();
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

static enum record_thread_kind classify(const struct creation *creation,
                                        enum record_thread_kind kind,
                                        const struct assignment *creator)
{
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
    return assignments.request.is_auto && !assignments.request.mask.digits.length &&
           assignments.request.cpus.count > 1;
}

static bool is_pinned_to(const struct assignment *assignment, int32_t slot)
{
    return assignment->slot == slot && assignment->placement == PLACEMENT_PINNED &&
           !assignment->overridden;
}

/* A pool's threads count for each other only: they usually fill the list, and rest meanwhile. */
static int32_t free_slot(const struct assignment *assignment, const struct slots *pool)
{
    for (uint32_t slot = 0; slot < pool->count; slot++) {
        if (pool->users[slot])
            continue;
        const struct assignment *other =
            assignment->kind == THREAD_APP ? assignments.assignments : NULL;
        while (other && !(other->kind == THREAD_OPENMP && is_pinned_to(other, (int32_t)slot)))
            other = other->next;
        if (!other)
            return (int32_t)slot;
    }
    return WHOLE_LIST;
}

void placement_clear_slot(const struct assignment *member)
{
    for (struct assignment *assignment = keeps_slots_apart() ? assignments.assignments : NULL;
         assignment; assignment = assignment->next) {
        if (assignment == member || assignment->kind != THREAD_APP || assignment->confirmed ||
            !is_pinned_to(assignment, member->slot))
            continue;
        assignment_notice_move(assignment);
        assignment_unpin(assignment, REASON_NO_FREE_SLOT);
        assignment_apply(assignment);
    }
}

static void choose_place(struct assignment *assignment, const struct thread_identity *identity)
{
    const struct skip_mask *mask = &assignments.request.mask;
    const bool has_mask = mask->digits.length > 0;
    const bool is_helper = assignment->kind == THREAD_MPI || assignment->kind == THREAD_HELPER;
    if (has_mask ? skip_mask_has(mask, identity->index - 1) : is_helper) {
        assignment->placement = PLACEMENT_SKIPPED;
        assignment->reason = has_mask ? REASON_SKIP_MASK : REASON_HELPER;
        return;
    }
    /* An OpenMP thread gets its proper slot when it learns its number, usually the same one. */
    struct slots *pool =
        assignments_pool(has_mask || assignment->kind == THREAD_APP ? 0 : identity->origin);
    if (!pool)
        return;
    const int32_t slot = keeps_slots_apart() && assignment->kind != THREAD_OPENMP
                             ? free_slot(assignment, pool)
                             : (int32_t)slots_least_used(pool);
    if (slot == WHOLE_LIST)
        assignment_unpin(assignment, REASON_NO_FREE_SLOT);
    else
        assignment_pin(assignment, pool, (uint32_t)slot, REASON_LEAST_USED);
}

struct assignment *placement_reserve(struct thread_identity *identity,
                                     const struct creation *creation)
{
    note_gpus();
    struct assignment *creator = current_assignment;
    const struct origin *origin = origin_find(creation->origin);
    assignment_notice_move(creator);
    identity->kind = classify(creation, origin->kind, creator);
    struct assignment *assignment = assignment_add(identity->kind);
    if (!assignment)
        return NULL;
    assignment->start_routine = creation->function;
    assignment->leads_helpers = identity->kind == THREAD_HELPER && origin->kind == THREAD_OPENMP;

    if (identity->kind == THREAD_OPENMP && openmp_binds(openmp_family_of(origin)))
        assignment_override(assignment, REASON_OPENMP_PLACES);
    else if (!(creator && creator->mpi_depth) && sets_affinity(creation->attributes))
        assignment_override(assignment, REASON_SET_ITSELF);
    else if (creator && creator->overridden)
        assignment_override(assignment, REASON_INHERITED);
    else if (assignments.pinning)
        choose_place(assignment, identity);
    return assignment;
}

void placement_cancel(struct assignment *assignment)
{
    if (assignment)
        assignment_remove(assignment);
}

void placement_apply(struct assignment *assignment, pthread_t handle)
{
    if (!assignment)
        return;
    assignment->handle = handle;
    assignment_apply(assignment);
    /* A library starts its pool as it loads, whether or not the program will ever use it. */
    const bool may_stay_idle =
        assignment->kind == THREAD_POOL && !assignments.request.mask.digits.length;
    if (assignment->placement == PLACEMENT_PINNED && !may_stay_idle)
        placement_pin_main();
}

void placement_begin_thread(struct assignment *assignment, struct thread *thread)
{
    if (assignment && !thread) {
        /* Without state nothing tells of its end, so its assignment cannot stay. */
        assignment_remove(assignment);
    } else if (assignment) {
        current_assignment = thread->placement = assignment;
        assignment->thread = thread;
        assignment->tid = thread->tid;
        assignment->handle = pthread_self();
        assignment_offer(assignment);
        assignment_publish(assignment);
    }
}

static void adopt(struct thread *thread)
{
    const bool is_main = thread->tid == process.pid;
    struct assignment *assignment = is_main ? assignments.main : assignment_add(THREAD_APP);
    placement_begin_thread(assignment, thread);
    if (!assignment || is_main || !assignments.pinning)
        return;
    /* It has inherited its creator's CPU, and would compete with it. */
    assignment->reason = REASON_NOT_SEEN;
    if (assignments.main && assignments.main->overridden)
        assignment_override(assignment, REASON_INHERITED);
    assignment_apply(assignment);
}

static void end_thread(struct thread *thread)
{
    struct assignment *assignment = thread->placement;
    current_assignment = NULL;
    if (assignment) {
        /* Its block has just been told where it is, which saves asking the kernel. */
        struct cpuset given;
        assignment_cpus(assignment, &given);
        if (thread->block && !thread_block_has_cpus(thread->block, &given))
            assignment_notice_move(assignment);
        team_release(assignment);
        assignment_remove(assignment);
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
                                          .record_has_file = note_gpus_of_rank,
                                          .process_ends = finish_process,
                                          .affinity_freezes = assignments_give_up,
                                          .bare_fork_begins = children_widen_for_fork,
                                          .bare_fork_ends = children_narrow_after_fork,
                                          .thread_adopted = adopt,
                                          .markers_begin = begin_markers,
                                          .thread_ends = end_thread};
