/* The fast way into a region, which perfrt's markers and LIKWID's share. */
#pragma once

#include <string.h>

#include "markers/frames.h"
#include "markers/regions.h"
#include "markers/samples.h"

ALWAYS_INLINE void set_gate(struct thread *thread, enum gate gate)
{
    compiler_barrier();
    thread->gate = gate;
    compiler_barrier();
}

/* Returns 0, in a way that keeps the compiler from sending all gates to one shared return. */
ALWAYS_INLINE int finish_marker(struct thread *thread, enum gate gate)
{
    int result = 0;
    __asm__ volatile("" : "+r"(result));
    set_gate(thread, gate);
    return result;
}

ALWAYS_INLINE bool is_open(intptr_t gate)
{
    return gate != GATE_SLOW && gate <= GATE_FULL;
}

/* Whether markers take only timestamps. */
ALWAYS_INLINE bool reads_no_counter(intptr_t gate)
{
    return gate <= GATE_TIME || gate == GATE_WATCH;
}

/* What enter() does not do inline. Any gate but GATE_LIVE takes the general way. */
int enter_further(enum gate gate, struct thread *thread, struct path *path);

/* `gate` is the one that the thread had before it became busy. */
ALWAYS_INLINE int enter(struct thread *thread, enum gate gate, struct frame *top, struct path *path)
{
    uint64_t now;
    if (gate != GATE_TIME && unlikely(samples_have_come(thread)))
        return enter_further(GATE_SLOW, thread, path);
    if (gate == GATE_TIME || gate == GATE_SAMPLED_TIME) {
        struct frame *frame = frame_push(thread, top, path);
        frame->start = now = cpu_ticks();
    } else if (gate == GATE_WATCH) {
        now = cpu_ticks();
        if (unlikely(meter_was_switched(&thread->meter)))
            return enter_further(GATE_SLOW, thread, path);
        struct frame *frame = frame_push(thread, top, path);
        frame->is_complete = false;
        frame->start = thread->meter.last_marker = now;
    } else {
        return enter_further(gate, thread, path);
    }
    frame_is_whole(path->region, now);
    return finish_marker(thread, gate);
}

/* Callers reuse buffers, so an address outside the program's constants proves nothing. */
ALWAYS_INLINE bool has_name(const struct path *path, const char *text, size_t length)
{
    const struct name *name = path->name;
    if (!text || !name)
        return false;
    return length == TERMINATED ? !strcmp(name->text, text) && name->is_c_string
                                : name->length == length && name->kind == RECORD_KIND_MARKER &&
                                      !memcmp(name->text, text, length);
}

/* The path that a name in a buffer stands for, if the buffer goes through its names in the same
 * order as before; else null. */
ALWAYS_INLINE struct path *guess_path(const struct thread *thread, struct path **hint,
                                      const char *text, size_t length)
{
    struct path *guess = (*hint)->successor;
    if (guess->parent != thread->top->path || thread->top == thread->last ||
        !has_name(guess, text, length))
        return NULL;
    return *hint = guess;
}
