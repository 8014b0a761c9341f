#include "markers/jump_from_marker.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "markers/frames.h"
#include "markers/process.h"

/* The least that the kernel puts between a handler and the code that it interrupts, and the most
 * that a marker and the kernel's frame take together. */
enum { LEAST_SIGNAL_FRAME = 512, MOST_BELOW_MARKER = 24 << 10 };

ALWAYS_INLINE uintptr_t saved_stack_pointer(const ucontext_t *context)
{
#if defined(__x86_64__)
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
#elif defined(__aarch64__)
    return context->uc_mcontext.sp;
#else
    return context->uc_mcontext.gp_regs[1];
#endif
}

/* What the kernel saved as it interrupted the marker, or null if that has been overwritten. */
static __attribute__((no_sanitize("address", "thread"))) const ucontext_t *
find_signal_frame(uintptr_t marker, uintptr_t here)
{
    const uintptr_t page = memory_page_size(), align = 16;
    const uintptr_t lowest = marker - here < MOST_BELOW_MARKER ? here : marker - MOST_BELOW_MARKER;
    /* The marker may have been on a stack that is gone. */
    for (uintptr_t at = lowest & -page; at < marker; at += page)
        if (!address_is_readable((const void *)at))
            return NULL;
    for (uintptr_t at = ROUND_UP(lowest, align); at + LEAST_SIGNAL_FRAME < marker; at += align) {
        const ucontext_t *context = (const ucontext_t *)at;
        const uintptr_t saved = saved_stack_pointer(context);
        if (!context->uc_link && context->uc_flags < 256 && saved > at + LEAST_SIGNAL_FRAME &&
            saved < marker + LEAST_SIGNAL_FRAME)
            return context;
    }
    return NULL;
}

bool some_handler_blocks_nothing(void)
{
    for (int32_t signal = 1; signal <= 64; signal++) {
        struct {
            void *handler;
            unsigned long flags, rest[2];
        } action = {0};
        if (sys(rt_sigaction, signal, 0, &action, sizeof(uint64_t)) < 0 ||
            action.flags & SA_NODEFER)
            return true;
    }
    return false;
}

/* A frame that a jump has left may lie untouched in a large array. But siglongjmp() also brings
 * back the signal mask, which in the handler was another. */
static __attribute__((no_sanitize("address", "thread"))) bool
handler_was_left(const ucontext_t *context)
{
    uint64_t blocked = 0;
    return sys(rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked) == 0 &&
           blocked == *(const uint64_t *)&context->uc_sigmask && !some_handler_blocks_nothing();
}

static __attribute__((no_sanitize("address", "thread"))) bool is_abandoned(uintptr_t marker)
{
    stack_t other = {0};
    if (sys(sigaltstack, 0, &other) < 0 ||
        (other.ss_flags & SS_ONSTACK && marker - (uintptr_t)other.ss_sp >= other.ss_size))
        return false;
    const uintptr_t here = stack_pointer();
    if (here + LEAST_SIGNAL_FRAME > marker)
        return true;
    const ucontext_t *context = find_signal_frame(marker, here);
    return !context || handler_was_left(context);
}

/* A region counts a call as open from the last step of its begin to the first of its end. */
static void drop_unfinished_frames(struct thread *thread)
{
    struct frame *whole = thread->frames;
    while (whole != thread->top) {
        struct frame *above = frame_above(thread, whole);
        if (!above->path->region->open)
            break;
        above->path->region->open--;
        whole = above;
    }
    if (whole != thread->top) {
        struct record_region *region = frame_above(thread, whole)->path->region;
        meter_undo(&thread->meter, region->values, frame_ending_call(region));
        region->begun_ticks = 0;
        process_count(&process.header->dropped_calls);
    }
    thread->top = whole;
    for (struct frame *frame = whole; frame != thread->frames; frame = frame_below(thread, frame))
        frame->path->region->open++;
}

bool jump_from_marker_repair(struct thread *thread)
{
    if (lock_is_mine() || !is_abandoned((uintptr_t)thread->gate))
        return false;
    LOCKED;
    thread_set_busy(thread);
    if (thread->frames) {
        drop_unfinished_frames(thread);
        frames_distrust_meter(thread);
    }
    return true;
}
