/* pthread_create() and thrd_create(). */
#include <pthread.h>

#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/unseen_filters.h"
#include "markers/life_cycle.h"
#include "markers/record_file.h"
#include "markers/thread_life.h"
#include "preload/next.h"
#include "preload/openmp_member.h"
#include "preload/placement.h"
#include "preload/stacks.h"
#include "preload/unseen_openmp.h"

/* From the creator to the new thread. Whichever of the two is done with it last frees it. */
struct launch {
    void *function;
    void *argument;
    struct thread_identity identity;
    struct assignment *assignment;
    bool placed;
    uint32_t holders;
};

/* Numbers and slots are given out here, in the creator: in the new thread they would race. */
static struct launch *prepare(void *function, void *argument, const pthread_attr_t *attributes)
{
    const struct assignment *creator = current_assignment;
    if (!creator || (!creator->mpi_depth && creator->kind != THREAD_MPI))
        locks_have_rivals = true;
    if (!process_ready())
        return NULL;
    KEEP_ERRNO;
    const char *origin = objects_name_of(function);
    if (attributes)
        unseen_openmp_check(function);
    LOCKED;
    unseen_filters_check();
    thread_adopt(false);
    struct launch *launch = memory_take(sizeof *launch);
    if (!launch)
        return NULL;
    record_file_publish();
    *launch = (struct launch){
        .function = function,
        .argument = argument,
        .identity = {.index = thread_take_index(),
                     .kind = THREAD_APP,
                     .origin = record_shared_string(origin)},
        .holders = 2,
    };
    const struct creation creation = {function, argument, origin, attributes};
    launch->assignment = placement_reserve(&launch->identity, &creation);
    launch->identity.created_at_ticks = ticks_now();
    return launch;
}

/* Both sides try. The new thread cannot run while it shares the CPU of a spinning creator, and the
 * application may set the affinity itself as soon as either side goes on. */
static void place_and_release(struct launch *launch, const pthread_t *handle)
{
    if (!launch->placed)
        placement_apply(launch->assignment, handle ? *handle : pthread_self());
    launch->placed = true;
    if (--launch->holders == 0)
        memory_give(launch, sizeof *launch);
}

static void conclude(struct launch *launch, const pthread_t *handle, bool created)
{
    KEEP_ERRNO;
    if (created)
        stacks_note_creation(launch->identity.index);
    LOCKED;
    if (created) {
        place_and_release(launch, handle);
        return;
    }
    placement_cancel(launch->assignment);
    thread_return_index(launch->identity.index);
    memory_give(launch, sizeof *launch);
}

struct call {
    void *function;
    void *argument;
};

/* The C library builds a thread's clock from the id that it keeps. 0 if it does not tell. */
static int32_t own_id(void)
{
    clockid_t clock;
    return pthread_getcpuclockid(pthread_self(), &clock) == 0 ? ~(clock >> 3) : 0;
}

static NOINLINE struct call begin_thread(struct launch *launch)
{
    KEEP_ERRNO;
    LOCKED;
    struct launch copy = *launch;
    place_and_release(launch, NULL);
    struct cpuset cpus;
    copy.identity.tid = own_id();
    if (copy.assignment && copy.assignment->placement == PLACEMENT_PINNED &&
        !copy.assignment->overridden) {
        assignment_cpus(copy.assignment, &cpus);
        copy.identity.cpus = &cpus;
    }
    placement_begin_thread(copy.assignment, thread_begin(&copy.identity, copy.assignment));
    return (struct call){copy.function, copy.argument};
}

static void *run_posix_thread(void *launch)
{
    const struct call call = begin_thread(launch);
    return ((void *(*)(void *))call.function)(call.argument);
}

static int run_c11_thread(void *launch)
{
    const struct call call = begin_thread(launch);
    return ((int (*)(void *))call.function)(call.argument);
}

EXPORT int pthread_create(pthread_t *handle, const pthread_attr_t *attributes,
                          void *(*function)(void *), void *argument)
{
    struct launch *launch = prepare(function, argument, attributes);
    if (!launch)
        return next()->pthread_create(handle, attributes, function, argument);
    const int error = next()->pthread_create(handle, attributes, run_posix_thread, launch);
    conclude(launch, handle, error == 0);
    return error;
}

/* <threads.h> is younger than the oldest glibc that this builds on. */
enum { C11_SUCCESS = 0, C11_ERROR = 2 };
EXPORT int thrd_create(pthread_t *handle, int (*function)(void *), void *argument);

int thrd_create(pthread_t *handle, int (*function)(void *), void *argument)
{
    if (!next()->thrd_create)
        return C11_ERROR;
    struct launch *launch = prepare(function, argument, NULL);
    if (!launch)
        return next()->thrd_create(handle, function, argument);
    const int status = next()->thrd_create(handle, run_c11_thread, launch);
    conclude(launch, handle, status == C11_SUCCESS);
    return status;
}
