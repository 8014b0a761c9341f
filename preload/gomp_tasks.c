#include "preload/gomp_tasks.h"

#include <alloca.h>
#include <string.h>

#include "preload/openmp_logbook.h"
#include "preload/openmp_offload.h"

enum { TASK_DEPENDS = 1 << 3, TASK_NO_GROUP = 1 << 11, TASK_REDUCES = 1 << 12 };
enum { TASK_DETACHES = 1 << 13, TARGET_NO_WAIT = 1 };

/* Larger data is not copied on the stack. */
enum { MOST_BYTES_INLINE = 1024 };

/* Stands before the task's own data. */
struct envelope {
    /* libgomp takes these for the start of that data. It writes a detached task's event into the
     * first, or a loop's bounds into two, and reads a loop's reductions from the third. */
    uintptr_t head[3];
    gomp_body *body;
    uint32_t offset, written_words;
};

/* What a task is made from if its data is copied by a function. */
struct original {
    struct envelope envelope;
    gomp_copy *copy;
    void *data;
    size_t size;
    bool detaches;
};

static void run_task(void *data)
{
    const struct envelope *envelope = data;
    char *const own = (char *)data + envelope->offset;
    for (uint32_t i = 0; i < envelope->written_words; i++)
        memcpy(own + i * sizeof *envelope->head, &envelope->head[i], sizeof *envelope->head);
    const enum activity before = member_start_task();
    envelope->body(own);
    member_resume(before);
}

static void copy_task(void *to, void *from)
{
    const struct original *original = from;
    struct envelope *envelope = to;
    *envelope = original->envelope;
    if (original->detaches) {
        memcpy(original->data, envelope->head, sizeof *envelope->head);
        envelope->written_words = 0;
    }
    char *const own = (char *)to + envelope->offset;
    if (!original->copy) {
        memcpy(own, original->data, original->size);
        return;
    }
    const enum activity before = member_start_task();
    original->copy(own, original->data);
    member_resume(before);
}

/* Puts the task that the parameters describe into an envelope, and makes them describe that. A
 * macro, as the envelope lies in the caller's frame. */
#define ENCLOSE(words, reduces, is_detached)                                                       \
    alignment = alignment < (long)sizeof(void *) ? (long)sizeof(void *) : alignment;               \
    const size_t offset = (sizeof(struct envelope) + (size_t)alignment - 1) & -(size_t)alignment;  \
    const struct envelope envelope = {                                                             \
        {0, 0, (reduces) ? ((uintptr_t *)data)[2] : 0}, body, (uint32_t)offset, words};            \
    struct original original;                                                                      \
    if (copy || size + alignment > MOST_BYTES_INLINE) {                                            \
        original = (struct original){envelope, copy, data, (size_t)size, is_detached};             \
        data = &original;                                                                          \
        copy = copy_task;                                                                          \
    } else {                                                                                       \
        data =                                                                                     \
            fill(alloca(offset + (size_t)(size + alignment)), &envelope, data, size, alignment);   \
    }                                                                                              \
    body = run_task;                                                                               \
    size += (long)offset

ALWAYS_INLINE void *fill(char *room, const struct envelope *envelope, const void *data, long size,
                         long alignment)
{
    char *const start = room + (-(uintptr_t)room & (uintptr_t)(alignment - 1));
    memcpy(start, envelope, sizeof *envelope);
    if (size)
        memcpy(start + envelope->offset, data, (size_t)size);
    return start;
}

void gomp_task_through(void (*real)(GOMP_TASK_PARAMETERS), GOMP_TASK_PARAMETERS)
{
    /* One that is not deferred waits for its dependences first, and for its event afterwards. */
    const bool may_wait = flags & (TASK_DEPENDS | TASK_DETACHES);
    if (!member_works() || !(may_defer || may_wait)) {
        real(GOMP_TASK_ARGUMENTS);
        return;
    }
    const bool detaches = (flags & TASK_DETACHES) && data;
    ENCLOSE(detaches, false, detaches);
    if (may_wait)
        member_start_wait(WAIT_TASKS);
    const uint64_t since = this_member.since;
    real(GOMP_TASK_ARGUMENTS);
    if (!may_wait || !member_waits())
        return;
    /* If nothing has run, the time went into making the task. */
    if (this_member.since == since)
        this_member.activity = ACTIVITY_WORK;
    else
        member_turn_to(ACTIVITY_WORK);
}

void gomp_taskloop_through(void (*real)(GOMP_TASKLOOP_PARAMETERS), GOMP_TASKLOOP_PARAMETERS)
{
    if (!member_works()) {
        real(GOMP_TASKLOOP_ARGUMENTS);
        return;
    }
    ENCLOSE(2, flags & TASK_REDUCES, false);
    if (!(flags & TASK_NO_GROUP))
        member_start_wait(WAIT_TASKS);
    real(GOMP_TASKLOOP_ARGUMENTS);
    member_resume(ACTIVITY_WORK);
}

/* The body's address names the device's code, so it cannot be replaced. */
void gomp_target_through(void (*real)(GOMP_TARGET_PARAMETERS), GOMP_TARGET_PARAMETERS)
{
    if (member_works() && ((flags & TARGET_NO_WAIT) || depend))
        logbooks_miss_waits("libgomp does not tell when it runs or awaits a target task");
    real(GOMP_TARGET_ARGUMENTS);
    openmp_offload_check_gomp(real, device, body);
}
