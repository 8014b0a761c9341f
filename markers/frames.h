/* A thread's stack of calls in progress, and the accounting when one ends. The inline parts are the
 * markers' fast paths; the functions do the same for every case. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "markers/thread.h"

enum { FRAMES_MAX_DEPTH = 1024 };

ALWAYS_INLINE struct frame *frame_above(const struct thread *thread, const struct frame *frame)
{
    return (struct frame *)((uintptr_t)frame + thread->frame_size);
}

ALWAYS_INLINE struct frame *frame_below(const struct thread *thread, const struct frame *frame)
{
    return (struct frame *)((uintptr_t)frame + (uintptr_t)thread->frame_step_down);
}

/* The frame above `top` still has the path that began there last. Loops repeat their order, so its
 * follower is likely to be next, which saves hashing. Above the last frame lies no_path, so that a
 * guess that fits also shows that there is room. */
ALWAYS_INLINE struct path **frames_guess(const struct thread *thread, const struct frame *top)
{
    return &frame_above(thread, top)->path->follower;
}

/* For a new stack, and when the paths that were guessed are gone. */
void frames_forget_guesses(struct thread *thread);

/* The new frame lacks its start time and snapshot, after which frame_is_whole() must follow. */
ALWAYS_INLINE struct frame *frame_push(struct thread *thread, struct frame *top, struct path *path)
{
    struct frame *frame = frame_above(thread, top);
    frame->path = path;
    frame->inner_ticks = 0;
    compiler_barrier();
    thread->top = frame;
    return frame;
}

/* The last step of a begin and the first of an end. A signal handler may jump out of either, and
 * markers/jump_from_marker.c then tells by `open` whether the frame can be trusted. */
ALWAYS_INLINE void frame_is_whole(struct record_region *region, uint64_t start)
{
    region->begun_ticks = start;
    compiler_barrier();
    region->open++;
}

ALWAYS_INLINE void frame_is_ending(struct record_region *region)
{
    region->open--;
    compiler_barrier();
}

/* Tells the call that is ending from the region's earlier ones, and from other regions'. */
ALWAYS_INLINE uint64_t frame_ending_call(const struct record_region *region)
{
    return (uintptr_t)region + (region->calls << 32);
}

ALWAYS_INLINE void frame_note_shortest(struct path *path, uint64_t ticks)
{
    if (unlikely(ticks < path->shortest)) {
        path->shortest = ticks;
        if (ticks < path->region->min_ticks)
            path->region->min_ticks = ticks;
    }
}

/* A call that took `ticks`, of which it was on the stack at this place for `covered`, and other
 * calls above it for `*inner`. The caller has dealt with the counts and the extremes. */
ALWAYS_INLINE void frame_account(struct frame *below, struct record_region *region, uint64_t ticks,
                                 uint64_t covered, const uint64_t *inner)
{
    below->inner_ticks += covered;
    region->ticks += ticks;
    uint64_t self_ticks = covered - *inner;
    KEEP_IN_REGISTER(self_ticks);
    region->self_ticks += self_ticks;
    /* Last, so that a record of a killed process never counts a call whose time is missing. */
    compiler_barrier();
    region->calls++;
}

/* At the thread's first marker, and at its end. */
bool frames_open(struct thread *thread);
void frames_close(struct thread *thread);

/* Makes room for one more frame. Returns 0, -ENOSPC or -ENOMEM. */
int frames_make_room(struct thread *thread);

bool frames_are_full(const struct thread *thread);

/* The innermost open call of a region, or null. */
ALWAYS_INLINE struct frame *frames_find(const struct thread *thread, int32_t id)
{
    for (struct frame *frame = thread->top; frame != thread->frames;
         frame = frame_below(thread, frame))
        if (unlikely(frame->path->id == id))
            return frame;
    return NULL;
}

/* Takes a call off the stack without counting it. What has finished inside it stays, and is no self
 * time of the region around it. Needs GATE_BUSY. */
void frames_forget(struct thread *thread, struct frame *frame);

/* These need GATE_BUSY, and lift it. They return 0, for tail calls. */
int frames_enter(struct thread *thread, struct path *path);
int frames_leave(struct thread *thread, struct frame *frame);

/* The two ways of frames_leave(), for a caller that knows which. GATE_FULL takes the first. The
 * second finds its reading in the meter's `at_end` and `last_marker`. */
int frames_leave_through_kernel(struct frame *frame, struct thread *thread);
int frames_leave_after_quick_reading(struct thread *thread, struct frame *frame);

/* After a marker that never finished: the next reading asks the kernel. */
void frames_distrust_meter(struct thread *thread);

/* Sets the gate to the quickest way that is open now. */
void frames_open_gate(struct thread *thread);
