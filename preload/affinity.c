/* The application's own affinity calls. What it sets wins, and what it asks is answered truly,
 * except that whoever may size a pool from the answer sees the whole list. */
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/system/lock.h"
#include "base/system/sys.h"
#include "markers/life_cycle.h"
#include "markers/program_calls.h"
#include "markers/thread_life.h"
#include "pinning/threads.h"
#include "preload/assignment.h"
#include "preload/next.h"
#include "preload/ompt.h"
#include "preload/openmp_binding.h"

#define CALLER __builtin_return_address(0)

/* The thread that a call is about: by handle, else by id, else the caller. */
struct target {
    pthread_t handle;
    int32_t tid;
};

static struct assignment *assignment_of(struct target target)
{
    if (target.handle ? target.handle == pthread_self()
                      : !target.tid || target.tid == thread_id()) {
        thread_adopt(false);
        return current_assignment;
    }
    struct assignment *assignment = assignments.assignments;
    while (assignment &&
           (target.handle ? assignment->handle != target.handle : assignment->tid != target.tid))
        assignment = assignment->next;
    return assignment;
}

static const struct origin *origin_of(const void *caller, bool by_system_call)
{
    KEEP_ERRNO;
    const struct origin *origin = origin_find(objects_name_of(caller));
    /* LLVM's runtime may be linked into the program, or be installed under libgomp's name. It is
     * told by its way of calling. */
    return by_system_call && (origin->kind == THREAD_OPENMP || ompt_runtime_holds(caller))
               ? origin_find("libomp.")
               : origin;
}

/* Such a library may ask from its constructor, which can run before ours. Others must not start
 * the runtime: allocators ask while they are not ready for it. */
static bool prepare_answer(const struct origin *origin)
{
    return origin->sizes_pool && process_ready() && assignments.pinning && process_is_running();
}

/* In a worker, the program and the library that started it ask where it runs. Another library asks
 * how many threads to start. */
static bool is_strange_library(const struct origin *origin, const void *caller)
{
    KEEP_ERRNO;
    const char *path = objects_path_of(caller);
    return origin->kind == THREAD_APP && path && path[0] &&
           path != objects_path_of(current_assignment->start_routine);
}

/* Pool() and its like count the CPUs of main. A skip mask, or a main that is pinned early, asks for
 * LIKWID's behaviour. */
static bool may_count_cpus(pid_t pid, const struct origin *origin, const void *caller)
{
    if (!assignments.pinning || assignments.request.mask.digits.length ||
        assignments.request.main_moves == MAIN_EARLY || !process_is_running())
        return false;
    if (pid || !current_assignment)
        return pid == process.pid;
    return current_assignment->kind == THREAD_MAIN ||
           (current_assignment->kind == THREAD_APP && is_strange_library(origin, caller));
}

static void widen_answer(const struct origin *origin, struct target target, void *answer,
                         size_t size)
{
    KEEP_ERRNO;
    LOCKED;
    struct assignment *assignment = assignment_of(target);
    assignment_notice_move(assignment);
    /* Inside a parallel region, and while MPI probes, the question is where the thread runs. */
    if (!assignment || assignment->overridden ||
        (!origin->sizes_pool && (assignment->stride || assignment->disturbed)))
        return;
    assignment->was_shown_list |= !origin->sizes_pool;
    struct cpuset cpus = assignments.whole_list;
    /* A runtime drops the places that lie outside its mask. */
    if (origin->kind == THREAD_OPENMP && openmp_names_cpus(openmp_family_of(origin)))
        for (size_t i = 0; i < COUNT_OF(cpus.words); i++)
            cpus.words[i] |= assignments.request.inherited.words[i];
    memcpy(answer, &cpus, size < sizeof cpus ? size : sizeof cpus);
}

static bool is_in_mpi_setup(void)
{
    for (const struct assignment *assignment = assignments.assignments; assignment;
         assignment = assignment->next)
        if (assignment->mpi_depth &&
            (assignment == current_assignment ||
             (current_assignment && current_assignment->kind == THREAD_MPI)))
            return true;
    return false;
}

static bool equals_given_mask(const struct assignment *assignment, const struct cpuset *cpus)
{
    struct cpuset given;
    assignment_cpus(assignment, &given);
    return cpuset_equal(cpus, &given);
}

static bool read_affinity(const struct assignment *assignment, struct cpuset *cpus)
{
    if (assignment->tid)
        return affinity_get(assignment->tid, cpus) > 0;
    return sandbox_allows(SYS_sched_getaffinity, NULL) &&
           next()->pthread_getaffinity_np(assignment->handle, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

/* After a call that has set a thread's affinity. */
static void note_choice(const struct origin *origin, struct assignment *assignment)
{
    KEEP_ERRNO;
    if (origin->kind == THREAD_OPENMP)
        openmp_note_call(openmp_family_of(origin));
    struct cpuset cpus;
    if (!assignment || !read_affinity(assignment, &cpus))
        return;
    if (assignment->thread)
        thread_note_cpus(assignment->thread, &cpus);
    if (is_in_mpi_setup()) {
        assignment->disturbed = true;
        return;
    }

    const bool by_places = origin->kind == THREAD_OPENMP && openmp_binds(openmp_family_of(origin));
    /* perfrt gave nothing to a thread that was the application's from its start. */
    const bool was_placed =
        !assignment->overridden ||
        (assignment->override_reason == REASON_SET_ITSELF && assignment->was_ours);
    /* Whoever was shown the whole list restores that. */
    const bool restores = equals_given_mask(assignment, &cpus) ||
                          ((origin->sizes_pool || assignment->was_shown_list) &&
                           cpuset_equal(&cpus, &assignments.whole_list));
    if (restores && was_placed && !by_places) {
        assignment_hand_back(assignment);
    } else if (!assignment->overridden || by_places || origin->kind != THREAD_OPENMP) {
        assignment->was_ours |= !assignment->overridden;
        assignment_override(assignment, by_places ? REASON_OPENMP_PLACES : REASON_SET_ITSELF);
    }
    assignment_apply(assignment);
}

/* Evaluates to the result of `call`. The lock keeps perfrt from moving the thread meanwhile. */
#define SET_AFFINITY(by, target, call)                                                             \
    ({                                                                                             \
        __typeof__(call) outcome;                                                                  \
        if (process_ready() && process_is_running()) {                                             \
            const struct origin *const who = by;                                                   \
            LOCKED;                                                                                \
            struct assignment *const assignment = assignment_of(target);                           \
            if ((outcome = (call)) == 0)                                                           \
                note_choice(who, assignment);                                                      \
        } else {                                                                                   \
            outcome = (call);                                                                      \
        }                                                                                          \
        outcome;                                                                                   \
    })

EXPORT int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *cpus)
{
    return SET_AFFINITY(origin_of(CALLER, false), (struct target){.tid = pid},
                        next()->sched_setaffinity(pid, size, cpus));
}

EXPORT int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t *cpus)
{
    return SET_AFFINITY(origin_of(CALLER, false), (struct target){.handle = handle},
                        next()->pthread_setaffinity_np(handle, size, cpus));
}

EXPORT int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
    const struct origin *origin = origin_of(CALLER, false);
    const bool widen = prepare_answer(origin) || may_count_cpus(pid, origin, CALLER);
    const int result = next()->sched_getaffinity(pid, size, cpus);
    if (widen && result == 0)
        widen_answer(origin, (struct target){.tid = pid}, cpus, size);
    return result;
}

EXPORT int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t *cpus)
{
    const struct origin *origin = origin_of(CALLER, false);
    const bool widen = prepare_answer(origin);
    const int error = next()->pthread_getaffinity_np(handle, size, cpus);
    if (widen && error == 0)
        widen_answer(origin, (struct target){.handle = handle}, cpus, size);
    return error;
}

/* libomp and libnuma use syscall(). Elsewhere base/system/sys.h does, so it cannot be replaced. */
#if defined(__x86_64__) || defined(__aarch64__)

static NOINLINE long affinity_system_call(long number, long pid, long size, long cpus,
                                          const void *caller)
{
    const struct target target = {.tid = (int32_t)pid};
    if (number == SYS_sched_setaffinity)
        return SET_AFFINITY(origin_of(caller, true), target,
                            next()->syscall(number, pid, size, cpus, 0, 0, 0));

    const struct origin *origin = origin_of(caller, true);
    const bool widen = prepare_answer(origin);
    const long bytes = next()->syscall(number, pid, size, cpus, 0, 0, 0);
    if (widen && bytes > 0)
        widen_answer(origin, target, (void *)cpus, (size_t)bytes);
    return bytes;
}

/* On both processors, variadic arguments travel like named ones. */
EXPORT long any_system_call(long number, long a, long b, long c, long d, long e,
                            long f) __asm__("syscall");

long any_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (unlikely(number == SYS_sched_setaffinity || number == SYS_sched_getaffinity))
        return affinity_system_call(number, a, b, c, CALLER);
    if (unlikely(program_call_matters(number, a)))
        return WITHOUT_TAIL_CALL(program_call(next()->syscall, number, a, b, c, d, e));
    return WITHOUT_TAIL_CALL(next()->syscall(number, a, b, c, d, e, f));
}

#endif
