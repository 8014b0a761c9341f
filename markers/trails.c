#include "markers/trails.h"

#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/entering.h"
#include "markers/process.h"

enum { MOST_TRAILS = 1 << TRAIL_BITS, BUCKETS = 4096, FIRST_TRAIL_ROOM = 64 };

/* Large, but only the pages in use take memory. A trail never changes once it has its number. */
static struct trails {
    uint32_t count, buckets[BUCKETS];
    struct trail {
        uint32_t parent, same_bucket;
        int32_t id;
    } numbered[MOST_TRAILS];
} * trails;

/* 0 past the limit, or without memory. */
static uint32_t number_of(uint32_t parent, int32_t id)
{
    if (!trails && !(trails = memory_keep(sizeof *trails)))
        return 0;
    uint32_t *const bucket = &trails->buckets[(parent * 31 + (uint32_t)id) % BUCKETS];
    for (uint32_t known = *bucket; known; known = trails->numbered[known].same_bucket)
        if (trails->numbered[known].parent == parent && trails->numbered[known].id == id)
            return known;
    if (trails->count == MOST_TRAILS - 1)
        return 0;
    const uint32_t number = ++trails->count;
    trails->numbered[number] = (struct trail){parent, *bucket, id};
    /* Last, for a child that another thread forks meanwhile. */
    __atomic_store_n(bucket, number, __ATOMIC_RELEASE);
    return number;
}

/* Outermost first, and without recursion, as a thread's stack may be small. */
static COLD void give_number(const struct path *path)
{
    KEEP_ERRNO;
    LOCKED;
    while (!path->trail) {
        struct path *outer = (struct path *)path;
        while (outer->parent->parent && !outer->parent->trail)
            outer = (struct path *)outer->parent;
        if (!(outer->trail = number_of(outer->parent->trail, outer->id))) {
            log_warn_once("too many call paths lead to OpenMP constructs; under further ones, "
                          "only the master's regions are shown");
            process_count(&process.header->dropped_calls);
            return;
        }
    }
}

uint32_t trail_to(int32_t region)
{
    struct thread *const thread = current_thread;
    const intptr_t gate = thread->gate;
    if (!thread->frames || gate >= GATE_BUSY)
        return 0;
    thread_set_busy(thread);
    const struct path *parent = thread->top->path;
    const struct path *path = *paths_bucket(&thread->paths, parent, region);
    if (unlikely(path->id != region || path->parent != parent) &&
        (path = regions_known_path(thread, parent, region)))
        parent = path->parent;
    if (unlikely(!parent->trail && parent->parent))
        give_number(parent);
    const uint32_t trail = parent->trail;
    set_gate(thread, (enum gate)gate);
    return trail;
}

static bool make_room(struct paths *paths, uint32_t trail)
{
    uint32_t room = FIRST_TRAIL_ROOM;
    while (room <= trail)
        room *= 2;
    struct path **const by_trail = memory_take(room * sizeof(struct path *));
    if (!by_trail)
        return false;
    memory_give(paths->by_trail, paths->trail_room * sizeof(struct path *));
    paths->by_trail = by_trail;
    paths->trail_room = room;
    return true;
}

/* A trail's parent has a lower number, so there is room for all on the way. */
static COLD int add_placeholders(struct thread *thread, void *context)
{
    const uint32_t trail = *(const uint32_t *)context;
    struct paths *const paths = &thread->paths;
    if (trail >= paths->trail_room && !make_room(paths, trail))
        return -ENOMEM;
    paths->by_trail[0] = &paths->root;
    while (!paths->by_trail[trail]) {
        uint32_t outer = trail;
        while (!paths->by_trail[trails->numbered[outer].parent])
            outer = trails->numbered[outer].parent;
        const struct trail *step = &trails->numbered[outer];
        const struct path *parent = paths->by_trail[step->parent];
        struct path *path = paths_find(paths, parent, step->id);
        const int error =
            path ? 0 : paths_add(paths, thread->ref, parent, names_get(step->id), &path);
        if (error)
            return error;
        path->trail = outer;
        paths->by_trail[outer] = path;
    }
    return 0;
}

static bool leads_to(const struct path *outer, const struct path *path)
{
    while (path && path != outer)
        path = path->parent;
    return path;
}

/* Null if the thread has yet to learn the trail. Needs GATE_BUSY. */
ALWAYS_INLINE const struct path *parent_on(struct thread *thread, uint32_t trail)
{
    struct paths *const paths = &thread->paths;
    const struct path *own = thread->top->path;
    if (own->trail == trail || !trail) {
        if (!own->parent)
            paths->borrowed = NULL;
        return own;
    }
    const struct path *end = trail < paths->trail_room ? paths->by_trail[trail] : NULL;
    if (unlikely(!end))
        return NULL;
    if (unlikely(own->parent) && (end == own || !leads_to(own, end)))
        return own;
    return paths->borrowed = end;
}

static NOINLINE int enter_slowly(uint32_t trail, int32_t region)
{
    int result;
    struct thread *thread = regions_lock_thread(&result);
    if (!thread) {
        if (result < 0)
            process_count(&process.header->dropped_calls);
        return result;
    }
    if (!parent_on(thread, trail) && (result = regions_add_paths(thread, add_placeholders, &trail)))
        return regions_refuse(thread, names_get(region), result);
    return regions_enter_under(thread, parent_on(thread, trail), region);
}

int trail_enter(uint32_t trail, int32_t region)
{
    struct thread *const thread = current_thread;
    const intptr_t gate = thread->gate;
    if (unlikely(!is_open(gate)))
        return enter_slowly(trail, region);
    thread_set_busy(thread);
    const struct path *parent = parent_on(thread, trail);
    if (unlikely(!parent)) {
        set_gate(thread, (enum gate)gate);
        return enter_slowly(trail, region);
    }
    struct path *path = *paths_bucket(&thread->paths, parent, region);
    if (unlikely(path->id != region || path->parent != parent || thread->top == thread->last))
        return regions_enter_under(thread, parent, region);
    return enter(thread, (enum gate)gate, thread->top, path);
}
