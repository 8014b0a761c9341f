/* The markers' entry points and fast paths. Each fast path ends in a return or a tail call, so it
 * needs no stack frame. Whatever is unusual goes to markers/regions.c. */
#include "markers/entering.h"
#include "markers/instance.h"
#include "markers/life_cycle.h"
#include "markers/perfrt.h"
#include "markers/regions.h"

NOINLINE int enter_with_live_counters(struct thread *thread, struct path *path)
{
    struct frame *frame = frame_push(thread, thread->top, path);
    const uint64_t earlier_marker = thread->meter.last_marker;
    frame->is_complete = false;
    frame->start = thread->meter.last_marker = cpu_ticks();
    if (unlikely(!meter_read_live(&thread->meter, frame->snapshot))) {
        thread->top = frame_below(thread, frame);
        thread->meter.last_marker = earlier_marker;
        return frames_enter(thread, path);
    }
    frame_is_whole(path->region, frame->start);
    set_gate(thread, GATE_LIVE);
    return 0;
}

ALWAYS_INLINE int pop(struct thread *thread, enum gate gate, struct frame *top,
                      struct record_region *region, uint64_t ticks)
{
    struct frame *below = frame_below(thread, top);
    frame_account(below, top, region, ticks, ticks);
    thread->top = below;
    set_gate(thread, gate);
    return 0;
}

static NOINLINE int leave_with_live_counters(struct thread *thread, struct frame *top)
{
    uint64_t *const snapshot = frame_above(thread, top)->snapshot;
    const uint64_t now = cpu_ticks();
    if (unlikely(!meter_read_live(&thread->meter, snapshot)))
        return frames_leave_through_kernel(thread, top);
    struct record_region *region = top->path->region;
    const uint64_t ticks = now - top->start;
    thread->meter.last_marker = now;
    if (unlikely(top->is_complete || ticks >= top->path->ceiling || samples_have_come(thread)))
        return frames_leave_after_quick_reading(thread, top, snapshot, now);
    frame_is_ending(region);
    meter_add_live(&thread->meter, region->values, frame_ending_call(region), top->snapshot,
                   snapshot, ticks);
    return pop(thread, GATE_LIVE, top, region, ticks);
}

ALWAYS_INLINE int leave(struct thread *thread, enum gate gate, struct frame *top)
{
    if (gate == GATE_LIVE)
        return leave_with_live_counters(thread, top);
    if (gate == GATE_FULL)
        return frames_leave_through_kernel(thread, top);

    struct record_region *region = top->path->region;
    const uint64_t now = cpu_ticks();
    const uint64_t ticks = now - top->start;
    if (unlikely(ticks >= top->path->ceiling || (gate != GATE_TIME && samples_have_come(thread))))
        return frames_leave(thread, top);
    if (gate == GATE_WATCH) {
        if (unlikely(top->is_complete || meter_was_switched(&thread->meter)))
            return frames_leave(thread, top);
        thread->meter.last_marker = now;
    }
    frame_is_ending(region);
    return pop(thread, gate, top, region, ticks);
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

static NOINLINE int begin_by_comparing(struct thread *thread, enum gate gate, struct path **hint,
                                       const char *text, size_t length)
{
    struct path *path = guess_path(thread, hint, text, length);
    return path ? enter(thread, gate, thread->top, path) : regions_begin(thread, text, length);
}

static NOINLINE int end_by_comparing(struct thread *thread, enum gate gate, const char *text,
                                     size_t length)
{
    struct frame *top = thread->top;
    if (has_name(top->path, text, length))
        return leave(thread, gate, top);
    return regions_end(thread, text, length);
}

ALWAYS_INLINE int begin_at(struct thread *thread, enum gate gate, const char *text, size_t length)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    const spelling how = spelling_of(text, length);
    struct path **hint = paths_hint(&thread->paths, top->path, how);
    struct path *path = *hint;
    if (unlikely(path->constant != how || path->parent != top->path || top == thread->last))
        return begin_by_comparing(thread, gate, hint, text, length);
    return enter(thread, gate, top, path);
}

ALWAYS_INLINE int end_at(struct thread *thread, enum gate gate, const char *text, size_t length)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    if (unlikely(top->path->constant != spelling_of(text, length)))
        return end_by_comparing(thread, gate, text, length);
    return leave(thread, gate, top);
}

ALWAYS_INLINE int enter_at(struct thread *thread, enum gate gate, int32_t id)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    struct path *path = *paths_bucket(&thread->paths, top->path, id);
    if (unlikely(path->id != id || path->parent != top->path || top == thread->last))
        return regions_enter(thread, id);
    return enter(thread, gate, top, path);
}

ALWAYS_INLINE int leave_at(struct thread *thread, enum gate gate, int32_t id)
{
    thread_set_busy(thread);
    struct frame *top = thread->top;
    /* The root has an id too, but no region. */
    if (unlikely(top->path->id != id || !top->path->region))
        return regions_leave(thread, id);
    return leave(thread, gate, top);
}

/* Compiles `fast` once for each of the cheap gates, and once for the others. */
#define DISPATCH(fast, slow, ...)                                                                  \
    struct thread *const thread = current_thread;                                                  \
    const intptr_t gate = thread->gate;                                                            \
    if (likely(gate == GATE_TIME))                                                                 \
        return fast(thread, GATE_TIME, __VA_ARGS__);                                               \
    if (gate < GATE_TIME)                                                                          \
        return fast(thread, GATE_SAMPLED_TIME, __VA_ARGS__);                                       \
    if (likely(gate == GATE_WATCH))                                                                \
        return fast(thread, GATE_WATCH, __VA_ARGS__);                                              \
    return gate == GATE_LIVE || gate == GATE_FULL ? fast(thread, (enum gate)gate, __VA_ARGS__)     \
                                                  : slow(__VA_ARGS__)

/* SIZE_MAX is no length that a caller can mean. */
ALWAYS_INLINE size_t given_length(size_t length)
{
    return length <= NAME_MAX_LENGTH ? length : NAME_MAX_LENGTH + 1;
}

int perfrt_begin(const char *name)
{
    DISPATCH(begin_at, begin_slowly, name, TERMINATED);
}

int perfrt_end(const char *name)
{
    DISPATCH(end_at, end_slowly, name, TERMINATED);
}

int perfrt_begin_n(const char *name, size_t length)
{
    DISPATCH(begin_at, begin_slowly, name, given_length(length));
}

int perfrt_end_n(const char *name, size_t length)
{
    DISPATCH(end_at, end_slowly, name, given_length(length));
}

int perfrt_enter(perfrt_region_t region)
{
    DISPATCH(enter_at, enter_slowly, region);
}

int perfrt_leave(perfrt_region_t region)
{
    DISPATCH(leave_at, leave_slowly, region);
}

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
