/* The markers' entry points and fast paths. Each fast path ends in a return or a tail call, so it
 * needs no stack frame. Whatever is unusual goes to markers/regions.c.
 *
 * What they call takes the thread second, and first a constant or the marker's own argument. The
 * compiler then has no reason to move that out of its register. */
#include "markers/entering.h"
#include "markers/instance.h"
#include "markers/life_cycle.h"
#include "markers/perfrt.h"
#include "markers/regions.h"

ALWAYS_INLINE int enter_live(struct thread *thread, struct frame *top, struct path *path)
{
    struct frame *frame = frame_above(thread, top);
    const uint64_t now = cpu_ticks();
    KEEP_IN_REGISTER(frame);
    frame->path = path;
    frame->start = now;
    frame->inner_ticks = frame->is_complete = frame->refused = 0;
    compiler_barrier();
    thread->top = frame;
    if (unlikely(!meter_read_live(&thread->meter, frame->snapshot))) {
        thread->top = frame_below(thread, thread->top);
        return enter_further(GATE_SLOW, thread, path);
    }
    thread->meter.last_marker = now;
    frame_is_whole(path->region, now);
    set_gate(thread, GATE_LIVE);
    return 0;
}

NOINLINE int enter_further(enum gate gate, struct thread *thread, struct path *path)
{
    return gate == GATE_LIVE ? enter_live(thread, thread->top, path) : frames_enter(thread, path);
}

ALWAYS_INLINE int push(struct thread *thread, enum gate gate, struct frame *top, struct path *path)
{
    if (gate != GATE_LIVE)
        return enter(thread, gate, top, path);
    return unlikely(samples_have_come(thread)) ? enter_further(GATE_SLOW, thread, path)
                                               : enter_live(thread, top, path);
}

/* With GATE_LIVE, after a reading of its own. The handle 0 matches the root, which has no region.
 * But nor has it a ceiling, so it always ends up here, and the fast paths need not look for it. */
static NOINLINE int leave_unusually(enum gate gate, struct thread *thread)
{
    if (thread->top == thread->frames)
        return regions_leave(thread, 0);
    if (gate == GATE_LIVE)
        return frames_leave_after_quick_reading(thread, thread->top);
    return gate == GATE_FULL ? frames_leave_through_kernel(thread->top, thread)
                             : frames_leave(thread, thread->top);
}

ALWAYS_INLINE int leave_live(struct thread *thread, struct frame *top)
{
    struct path *const path = top->path;
    const uint64_t now = cpu_ticks();
    if (unlikely(!meter_read_live(&thread->meter, thread->meter.at_end)))
        return leave_unusually(GATE_FULL, thread);
    const uint64_t ticks = now - top->start, inner = top->inner_ticks;
    const uint64_t shortest = path->shortest, ceiling = path->ceiling;
    compiler_barrier(); /* so that those are loaded in pairs */
    thread->meter.last_marker = now;
    if (unlikely(ticks >= ceiling || ticks < shortest || top->is_complete ||
                 samples_have_come(thread)))
        return leave_unusually(GATE_LIVE, thread);
    struct record_region *region = path->region;
    frame_is_ending(region);
    meter_add_live(&thread->meter, region->values, frame_ending_call(region), top->snapshot, ticks);
    struct frame *below = frame_below(thread, top);
    frame_account(below, region, ticks, ticks, &inner);
    thread->top = below;
    set_gate(thread, GATE_LIVE);
    return 0;
}

ALWAYS_INLINE int leave(struct thread *thread, enum gate gate, struct frame *top)
{
    if (gate == GATE_LIVE)
        return leave_live(thread, top);
    if (gate == GATE_FULL)
        return frames_leave_through_kernel(top, thread);

    struct path *const path = top->path;
    const uint64_t now = cpu_ticks();
    const uint64_t ticks = now - top->start;
    if (unlikely(ticks >= path->ceiling || (gate != GATE_TIME && samples_have_come(thread))))
        return leave_unusually(GATE_SLOW, thread);
    if (gate == GATE_WATCH) {
        if (unlikely(top->is_complete || meter_was_switched(&thread->meter)))
            return leave_unusually(GATE_SLOW, thread);
        thread->meter.last_marker = now;
    }
    struct record_region *region = path->region;
    frame_note_shortest(path, ticks);
    frame_is_ending(region);
    const ptrdiff_t down = thread->frame_step_down;
    frame_account((struct frame *)((char *)top + down), region, ticks, ticks, &top->inner_ticks);
    thread->top = (struct frame *)((char *)thread->top + down);
    return finish_marker(thread, gate);
}

/* A begin that cannot be measured is counted, so that the report can say so. */
static int dropped(int result)
{
    if (result < 0)
        process_count(&process.header->dropped_calls);
    return result;
}

static NOINLINE int begin_slowly(const char *text, size_t length)
{
    const struct instance *other = other_instance();
    if (other)
        return length == TERMINATED ? other->begin(text) : other->begin_n(text, length);
    int result;
    struct thread *thread = regions_lock_thread(&result);
    return thread ? regions_begin(thread, text, length) : dropped(result);
}

static NOINLINE int end_slowly(const char *text, size_t length)
{
    const struct instance *other = other_instance();
    if (other)
        return length == TERMINATED ? other->end(text) : other->end_n(text, length);
    int result;
    struct thread *thread = regions_lock_thread(&result);
    return thread ? regions_end(thread, text, length) : result;
}

static NOINLINE int enter_slowly(int32_t id)
{
    const struct instance *other = other_instance();
    if (other)
        return other->enter(id);
    int result;
    struct thread *thread = regions_lock_thread(&result);
    return thread ? regions_enter(thread, id) : dropped(result);
}

static NOINLINE int leave_slowly(int32_t id)
{
    const struct instance *other = other_instance();
    if (other)
        return other->leave(id);
    int result;
    struct thread *thread = regions_lock_thread(&result);
    return thread ? regions_leave(thread, id) : result;
}

static NOINLINE int begin_by_comparing(const char *text, struct thread *thread, size_t length,
                                       enum gate gate, struct path **hint)
{
    struct path *path = guess_path(thread, hint, text, length);
    return path ? enter(thread, gate, thread->top, path) : regions_begin(thread, text, length);
}

static NOINLINE int end_by_comparing(const char *text, struct thread *thread, size_t length,
                                     enum gate gate)
{
    struct frame *top = thread->top;
    if (has_name(top->path, text, length))
        return leave(thread, gate, top);
    return regions_end(thread, text, length);
}

/* These change no result. Each spares the compiler a copy from one register to another. */
#if defined(__x86_64__)
#define USE_AFTER(value, earlier) __asm__("" : "+r"(value) : "r"(earlier))
#define KEEP_AS_FIRST_ARGUMENT(key) __asm__ volatile("" ::"D"(key))
#else
#define USE_AFTER(value, earlier)
#define KEEP_AS_FIRST_ARGUMENT(key)
#endif

ALWAYS_INLINE bool has_room(const struct thread *thread, const struct frame *top)
{
    return frame_above(thread, top) <= thread->last;
}

ALWAYS_INLINE int begin_at(struct thread *thread, enum gate gate, const char *text, size_t length)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    const spelling how = spelling_of(text, length);
    const struct path *parent = top->path;
    USE_AFTER(top, parent);
    struct path **guess = frames_guess(thread, top), *path = *guess;
    if (unlikely(path->constant != how || path->parent != parent)) {
        struct path **hint = paths_hint(&thread->paths, parent, how);
        path = *hint;
        if (unlikely(path->constant != how || path->parent != parent || !has_room(thread, top)))
            return begin_by_comparing(text, thread, length, gate, hint);
        *guess = path;
    }
    KEEP_AS_FIRST_ARGUMENT(text);
    return push(thread, gate, top, path);
}

ALWAYS_INLINE int end_at(struct thread *thread, enum gate gate, const char *text, size_t length)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    if (unlikely(top->path->constant != spelling_of(text, length)))
        return end_by_comparing(text, thread, length, gate);
    return leave(thread, gate, top);
}

static NOINLINE int enter_by_search(int32_t id, struct thread *thread)
{
    return regions_enter(thread, id);
}

static NOINLINE int leave_by_search(int32_t id, struct thread *thread)
{
    return regions_leave(thread, id);
}

ALWAYS_INLINE int enter_at(struct thread *thread, enum gate gate, int32_t id)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    const struct path *parent = top->path;
    USE_AFTER(top, parent);
    struct path **guess = frames_guess(thread, top), *path = *guess;
    if (unlikely(path->id != id || path->parent != parent)) {
        path = *paths_bucket(&thread->paths, parent, id);
        if (unlikely(path->id != id || path->parent != parent || !has_room(thread, top)))
            return enter_by_search(id, thread);
        *guess = path;
    }
    KEEP_AS_FIRST_ARGUMENT(id);
    return push(thread, gate, top, path);
}

ALWAYS_INLINE int leave_at(struct thread *thread, enum gate gate, int32_t id)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    if (unlikely(top->path->id != id || (gate == GATE_FULL && !id)))
        return leave_by_search(id, thread);
    return leave(thread, gate, top);
}

/* Beside x86's slow rdpmc, two branches more do not count. */
#if defined(__aarch64__)
enum { LIVE_COMES_FIRST = true };
#else
enum { LIVE_COMES_FIRST = false };
#endif

/* Defines a marker, with `fast` compiled once for each gate that is open. Those with counters have
 * functions of their own, or all would pay for the registers that one of them needs. The last
 * arguments are those of `fast` and `slow`. */
#define WITH_THREAD(first, ...) (first, struct thread * thread, ##__VA_ARGS__)
#define PASS_THREAD(first, ...) (first, thread, ##__VA_ARGS__)
#define WITH_GATE(...) WITH_THREAD(__VA_ARGS__, intptr_t gate)
#define PASS_GATE(...) PASS_THREAD(__VA_ARGS__, gate)
#define MARKER(marker, parameters, arguments, fast, slow, ...)                                     \
    static NOINLINE int marker##_live WITH_THREAD parameters                                       \
    {                                                                                              \
        return fast(thread, GATE_LIVE, __VA_ARGS__);                                               \
    }                                                                                              \
    static NOINLINE int marker##_otherwise WITH_GATE parameters                                    \
    {                                                                                              \
        if (likely(gate == GATE_WATCH))                                                            \
            return fast(thread, GATE_WATCH, __VA_ARGS__);                                          \
        return gate == GATE_FULL ? fast(thread, GATE_FULL, __VA_ARGS__) : slow(__VA_ARGS__);       \
    }                                                                                              \
    int marker parameters                                                                          \
    {                                                                                              \
        struct thread *const thread = current_thread;                                              \
        const intptr_t gate = thread->gate;                                                        \
        const bool is_live = (uintptr_t)gate > (uintptr_t)GATE_TIME;                               \
        if (LIVE_COMES_FIRST && is_live)                                                           \
            return marker##_live PASS_THREAD arguments;                                            \
        if (likely(gate == GATE_TIME))                                                             \
            return fast(thread, GATE_TIME, __VA_ARGS__);                                           \
        if (likely(gate < GATE_TIME))                                                              \
            return fast(thread, GATE_SAMPLED_TIME, __VA_ARGS__);                                   \
        if (is_live)                                                                               \
            return marker##_live PASS_THREAD arguments;                                            \
        return marker##_otherwise PASS_GATE arguments;                                             \
    }

/* SIZE_MAX is no length that a caller can mean. */
ALWAYS_INLINE size_t given_length(size_t length)
{
    return length <= NAME_MAX_LENGTH ? length : NAME_MAX_LENGTH + 1;
}

MARKER(perfrt_begin, (const char *name), (name), begin_at, begin_slowly, name, TERMINATED)
MARKER(perfrt_end, (const char *name), (name), end_at, end_slowly, name, TERMINATED)
MARKER(perfrt_begin_n, (const char *name, size_t length), (name, length), begin_at, begin_slowly,
       name, given_length(length))
MARKER(perfrt_end_n, (const char *name, size_t length), (name, length), end_at, end_slowly, name,
       given_length(length))
MARKER(perfrt_enter, (perfrt_region_t region), (region), enter_at, enter_slowly, region)
MARKER(perfrt_leave, (perfrt_region_t region), (region), leave_at, leave_slowly, region)

perfrt_region_t perfrt_region(const char *name)
{
    const struct instance *other = other_instance();
    if (other)
        return other->region(name);
    if (!process_ready())
        return process.header ? -EBUSY : 1;
    struct span text;
    struct name *found = NULL;
    int error = regions_check_name(name, TERMINATED, &text);
    if (!error)
        error = names_add(text, &found);
    return error ? error : found->id;
}

perfrt_region_t perfrt_scope_begin(const char *name)
{
    const struct instance *other = other_instance();
    if (other)
        return other->scope_begin(name);
    const int result = perfrt_begin(name);
    if (result == 0)
        return current_thread->frames ? current_thread->top->path->id : 1;
    /* A call that was refused at a limit needs its end too. */
    const struct name *known =
        result == -ENOSPC || result == -ENOMEM ? names_find(span_of(name)) : NULL;
    return known ? known->id : result;
}
