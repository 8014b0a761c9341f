#include "markers/frames.h"

#include <string.h>

#include "base/system/float_state.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/process.h"
#include "markers/samples.h"

enum { FIRST_DEPTH = 16, BEING_COMPLETED = 2 };

static size_t depth_of(const struct thread *thread, const struct frame *frame)
{
    return ((uintptr_t)frame - (uintptr_t)thread->frames) / thread->frame_size;
}

/* With the root below and scratch space above. */
static size_t stack_size(const struct thread *thread, size_t depth)
{
    return (depth + 2) * thread->frame_size;
}

void frames_forget_guesses(struct thread *thread)
{
    thread->paths.root.follower = &no_path;
    for (struct frame *frame = thread->last; frame != thread->top;
         frame = frame_below(thread, frame))
        frame->path = &thread->paths.root;
    frame_above(thread, thread->last)->path = &no_path;
}

static bool resize_stack(struct thread *thread, size_t depth)
{
    LOCKED;
    char *frames = thread->is_parents_copy ? NULL : memory_take(stack_size(thread, depth));
    if (!frames)
        return false;
    /* Touched now, so that no page fault of ours falls into a region. */
    memset(frames, 0, stack_size(thread, depth));
    const size_t used = thread->frames ? depth_of(thread, thread->top) : 0;
    if (thread->frames) {
        memcpy(frames, thread->frames, (used + 1) * thread->frame_size);
        memory_give(thread->frames, stack_size(thread, depth_of(thread, thread->last)));
    }
    thread->frames = (struct frame *)frames;
    thread->top = (struct frame *)(frames + used * thread->frame_size);
    thread->last = (struct frame *)(frames + depth * thread->frame_size);
    frames_forget_guesses(thread);
    return true;
}

bool frames_open(struct thread *thread)
{
    thread->frame_size = sizeof(struct frame) + process.plan.slots * sizeof(uint64_t);
    thread->frame_step_down = -(ptrdiff_t)thread->frame_size;
    samples_open(thread);
    if (!paths_open(&thread->paths) ||
        !meter_open(&thread->meter, &thread->counters, thread->defers_watch) ||
        !resize_stack(thread, FIRST_DEPTH)) {
        frames_close(thread);
        return false;
    }
    *thread->top = (struct frame){.path = &thread->paths.root, .is_complete = true};
    return true;
}

/* A thread that has moved to a CPU whose counter lags must not get a negative time. */
static uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return (int64_t)(to - from) > 0 ? to - from : 0;
}

/* The next thread in a folded row would overwrite when these calls began. */
static void abandon_open_calls(const struct thread *thread)
{
    const uint64_t now = ticks_now();
    for (struct frame *frame = thread->top; frame != thread->frames;
         frame = frame_below(thread, frame)) {
        struct record_region *region = frame->path->region;
        if (!region->open)
            continue;
        frame_is_ending(region);
        region->begun_ticks = 0;
        region->abandoned_ticks += ticks_between(frame->start, now) + 1;
    }
}

void frames_close(struct thread *thread)
{
    samples_close(thread);
    if (thread->earlier)
        abandon_open_calls(thread);
    thread->watches_regions = false;
    if (thread->frames)
        memory_give(thread->frames, stack_size(thread, depth_of(thread, thread->last)));
    if (thread->calls)
        memory_give(thread->calls, FRAMES_MAX_DEPTH * sizeof *thread->calls);
    thread->calls = NULL;
    thread->call_count = 0;
    if (thread->annotations)
        memory_give(thread->annotations, FRAMES_MAX_DEPTH * sizeof *thread->annotations);
    thread->annotations = NULL;
    thread->annotation_count = thread->annotations_refused = 0;
    meter_close(&thread->meter);
    thread->frames = thread->top = thread->last = NULL;
    thread->refused = 0;
    thread->has_refused = false;
    thread->gate = GATE_SLOW;
}

bool frames_are_full(const struct thread *thread)
{
    return depth_of(thread, thread->top) >= FRAMES_MAX_DEPTH;
}

int frames_make_room(struct thread *thread)
{
    if (thread->top != thread->last)
        return 0;
    if (frames_are_full(thread))
        return -ENOSPC;
    counters_pause(&thread->counters);
    const bool resized = resize_stack(thread, 2 * depth_of(thread, thread->last));
    counters_resume(&thread->counters);
    return resized ? 0 : -ENOMEM;
}

void frames_forget(struct thread *thread, struct frame *frame)
{
    samples_note(thread);
    frame->path->region->begun_ticks = 0;
    frame_is_ending(frame->path->region);
    thread->refused -= frame->refused;
    frame_below(thread, frame)->inner_ticks += frame->inner_ticks;
    memmove(frame, frame_above(thread, frame), (uintptr_t)thread->top - (uintptr_t)frame);
    thread->top->refused = 0;
    thread->top = frame_below(thread, thread->top);
}

ALWAYS_INLINE enum gate quickest_gate(const struct thread *thread)
{
    if (unlikely(thread->refused))
        return GATE_SLOW;
    if (!process.plan.slots)
        return !ticks_come_from_cpu        ? GATE_FULL
               : samples_are_taken(thread) ? GATE_SAMPLED_TIME
                                           : GATE_TIME;
    if (!thread->meter.quick)
        return GATE_FULL;
    return process.plan.groups ? GATE_LIVE : GATE_WATCH;
}

void frames_open_gate(struct thread *thread)
{
    compiler_barrier();
    thread->gate = thread->frames ? quickest_gate(thread) : GATE_SLOW;
}

/* A signal handler may jump away, and the work is then done again from the raw values. */
static void complete_snapshot(struct meter *meter, struct frame *frame)
{
    if (frame->is_complete != BEING_COMPLETED)
        memcpy(meter->raw, frame->snapshot, process.plan.counters * sizeof *meter->raw);
    compiler_barrier();
    frame->is_complete = BEING_COMPLETED;
    meter_complete(meter, frame->snapshot, meter->raw, frame->start);
    frame->is_complete = true;
}

/* Before a full reading. Frames below a complete one were completed when it was. */
ALWAYS_INLINE void complete_snapshots(struct thread *thread)
{
    for (struct frame *frame = thread->top; !frame->is_complete; frame = frame_below(thread, frame))
        complete_snapshot(&thread->meter, frame);
}

void frames_distrust_meter(struct thread *thread)
{
    if (!process.plan.slots)
        return;
    for (struct frame *frame = thread->top; frame != thread->frames;
         frame = frame_below(thread, frame))
        if (frame->is_complete != true)
            complete_snapshot(&thread->meter, frame);
    thread->meter.quick = false;
}

ALWAYS_INLINE bool read_quickly(struct thread *thread, uint64_t *snapshot, uint64_t *ticks)
{
    struct meter *meter = &thread->meter;
    if (!meter->quick)
        return false;
    *ticks = cpu_ticks();
    if (process.plan.groups ? !meter_read_live(meter, snapshot) : meter_was_switched(meter))
        return false;
    meter->last_marker = *ticks;
    return true;
}

ALWAYS_INLINE int finish_entering(struct thread *thread, struct record_region *region,
                                  uint64_t start, enum gate gate)
{
    frame_is_whole(region, start);
    compiler_barrier();
    thread->gate = gate;
    return 0;
}

static NOINLINE int enter_carefully(struct thread *thread, struct frame *frame, enum gate gate)
{
    frame->start = meter_read_at_begin(&thread->meter, frame->snapshot);
    return finish_entering(thread, frame->path->region, frame->start, gate);
}

static COLD int enter_with_unread(struct thread *thread, struct frame *frame, enum gate gate,
                                  const struct counter_group *unread)
{
    meter_count_own_bytes(unread, thread->meter.groups_end, -1);
    return enter_carefully(thread, frame, gate);
}

/* Apart, so that the region need not count the restoring of registers. */
static NOINLINE int enter_by_groups(struct thread *thread, struct frame *frame, enum gate gate)
{
    struct record_region *const region = frame->path->region;
    struct meter *meter = &thread->meter;
    const struct counter_group *const unread = meter_try_read_groups(meter, frame->snapshot);
    if (unlikely(unread))
        return enter_with_unread(thread, frame, gate, unread);
    const uint64_t ticks = cpu_ticks();
    if (meter->rereads && unlikely(meter_was_switched(meter)))
        return enter_carefully(thread, frame, gate);
    frame->start = meter->last_marker = ticks;
    return finish_entering(thread, region, ticks, gate);
}

/* Quick readings are tried again at the next end, where that work is outside the region. */
static NOINLINE int enter_through_kernel(struct thread *thread, struct path *path)
{
    struct frame *frame = frame_push(thread, thread->top, path);
    const enum gate gate = quickest_gate(thread);
    frame->is_complete = true;
    if (unlikely(!ticks_come_from_cpu))
        return enter_carefully(thread, frame, gate);
    meter_count_own_bytes(thread->meter.groups, thread->meter.groups_end, 1);
    meter_read_usage(&thread->meter, frame->snapshot);
    return enter_by_groups(thread, frame, gate);
}

static COLD void start_watch(struct thread *thread)
{
    LOCKED;
    if (thread->is_parents_copy)
        return;
    counters_pause(&thread->counters);
    meter_start_watch(&thread->meter);
    counters_resume(&thread->counters);
}

int frames_enter(struct thread *thread, struct path *path)
{
    samples_note(thread);
    if (!process.plan.slots) {
        struct frame *frame = frame_push(thread, thread->top, path);
        frame->start = ticks_now();
        frame_is_whole(path->region, frame->start);
        frames_open_gate(thread);
        return 0;
    }
    struct meter *meter = &thread->meter;
    if (unlikely(meter->begins_until_watch) && --meter->begins_until_watch == 0)
        start_watch(thread);
    if (!meter->quick && process.plan.groups)
        return enter_through_kernel(thread, path);

    complete_snapshots(thread);
    struct frame *frame = frame_push(thread, thread->top, path);
    enum gate gate = quickest_gate(thread);
    frame->is_complete = false;
    if (!read_quickly(thread, frame->snapshot, &frame->start)) {
        meter_read_at_begin(meter, frame->snapshot);
        meter_prepare_quick(meter, frame->snapshot);
        gate = quickest_gate(thread);
        /* A quick reading on top keeps the work after the full one out of the region. One that
         * fails has spoilt the snapshot. */
        if (!meter->quick || !read_quickly(thread, frame->snapshot, &frame->start)) {
            meter->quick = false;
            gate = quickest_gate(thread);
            frame->start = process.plan.groups ? meter_read_at_begin(meter, frame->snapshot)
                                               : meter->last_marker;
            frame->is_complete = true;
        }
    }
    return finish_entering(thread, frame->path->region, frame->start, gate);
}

static void add_counts(struct thread *thread, const struct frame *frame, const uint64_t *snapshot)
{
    if (unlikely(thread->meter.has_unread))
        meter_note_unread(&thread->meter);
    if (unlikely(thread->counters.missing.bits[0] | thread->counters.missing.bits[1]))
        thread_note_losses(thread);
    struct record_region *region = frame->path->region;
    meter_add(&thread->meter, region->values, frame_ending_call(region), frame->snapshot, snapshot);
}

static void note_longest(struct paths *paths, struct path *path, uint64_t ticks)
{
    if (!path->ceiling) {
        path->next_used = paths->used;
        paths->used = path;
    }
    path->ceiling = ticks + 1;
    if (ticks <= path->region->max_ticks)
        return;
    path->region->max_ticks = ticks;
    /* A killed process keeps the last tick rate, so improve it whenever times get longer. */
    KEEP_FLOAT_STATE;
    process_calibrate();
}

/* `snapshot` is null if nothing is counted. */
static int close_frame(struct thread *thread, struct frame *frame, const uint64_t *snapshot,
                       uint64_t now)
{
    /* The program's seccomp filter has taken the clock away. */
    if (unlikely(!now)) {
        process_count(&process.header->dropped_calls);
        frames_forget(thread, frame);
        frames_open_gate(thread);
        return 0;
    }
    struct record_region *region = frame->path->region;
    samples_note(thread);
    frame_is_ending(region);
    if (snapshot)
        add_counts(thread, frame, snapshot);
    const uint64_t ticks = ticks_between(frame->start, now);
    if (unlikely(ticks >= frame->path->ceiling))
        note_longest(&thread->paths, frame->path, ticks);

    /* When regions overlap, the one above goes on, and takes this one's place. */
    const struct frame *above = frame_above(thread, frame);
    const uint64_t covered =
        frame == thread->top ? ticks : ticks_between(frame->start, above->start);
    if (frame->inner_ticks > covered)
        frame->inner_ticks = covered;
    frame_note_shortest(frame->path, ticks);
    frame_account(frame_below(thread, frame), region, ticks, covered, &frame->inner_ticks);
    if (frame != thread->top) {
        memmove(frame, above, (uintptr_t)thread->top - (uintptr_t)frame);
        thread->top->refused = 0;
    }
    thread->top = frame_below(thread, thread->top);
    frames_open_gate(thread);
    return 0;
}

static uint64_t *scratch_snapshot(const struct thread *thread)
{
    return frame_above(thread, thread->last)->snapshot;
}

static NOINLINE int finish_full_reading(struct thread *thread, struct frame *frame, uint64_t ticks,
                                        uint32_t watched)
{
    uint64_t *const snapshot = scratch_snapshot(thread);
    complete_snapshots(thread);
    const uint64_t now = meter_finish_at_end(&thread->meter, snapshot, ticks, watched);
    return close_frame(thread, frame, snapshot, now);
}

/* Apart, so that the usual way saves no registers. */
static NOINLINE int leave_carefully(struct thread *thread, struct frame *frame)
{
    const uint64_t ticks = ticks_now();
    if (!process.plan.slots)
        return close_frame(thread, frame, NULL, ticks);
    const uint32_t watched = *thread->meter.watch;
    meter_read_groups(&thread->meter, scratch_snapshot(thread));
    return finish_full_reading(thread, frame, ticks, watched);
}

static NOINLINE int leave_after_groups(struct thread *thread, struct frame *frame, uint64_t ticks,
                                       uint32_t watched, const struct counter_group *unread)
{
    meter_count_own_bytes(thread->meter.groups, unread ? unread : thread->meter.groups_end, 1);
    return unread ? leave_carefully(thread, frame)
                  : finish_full_reading(thread, frame, ticks, watched);
}

int frames_leave_through_kernel(struct frame *frame, struct thread *thread)
{
    /* Always so for a thread that counts nothing and gets here. */
    if (unlikely(!ticks_come_from_cpu))
        return leave_carefully(thread, frame);
    const uint64_t ticks = cpu_ticks();
    const uint32_t watched = *thread->meter.watch;
    return leave_after_groups(thread, frame, ticks, watched,
                              meter_try_read_groups(&thread->meter, scratch_snapshot(thread)));
}

int frames_leave_after_quick_reading(struct thread *thread, struct frame *frame)
{
    struct meter *meter = &thread->meter;
    uint64_t *const snapshot = scratch_snapshot(thread);
    complete_snapshots(thread);
    meter_complete(meter, snapshot, meter->at_end, meter->last_marker);
    return close_frame(thread, frame, snapshot, meter->last_marker);
}

int frames_leave(struct thread *thread, struct frame *frame)
{
    if (!process.plan.slots)
        return close_frame(thread, frame, NULL, ticks_now());
    uint64_t now;
    return read_quickly(thread, thread->meter.at_end, &now)
               ? frames_leave_after_quick_reading(thread, frame)
               : frames_leave_through_kernel(frame, thread);
}
