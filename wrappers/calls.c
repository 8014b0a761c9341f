#include "wrappers/calls.h"

#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/frames.h"
#include "markers/life_cycle.h"
#include "markers/names.h"

perfrt_region_t call_region_slowly(perfrt_region_t *known, enum record_region_kind kind,
                                   const char *name)
{
    if (!process_ready())
        return 0;
    KEEP_ERRNO;
    const perfrt_region_t region = names_handle(kind, span_of(name));
    if (region > 0)
        __atomic_store_n(known, region, __ATOMIC_RELEASE);
    else
        process_count(&process.header->dropped_calls);
    return region;
}

/* The order keeps the list sound for a signal handler that calls a wrapped function. */
ALWAYS_INLINE void end_innermost(struct thread *thread)
{
    const uint32_t index = thread->call_count - 1;
    const perfrt_region_t region = thread->calls[index].region;
    compiler_barrier();
    thread->call_count = index;
    perfrt_leave(region);
}

/* Ends the calls that lay deeper on the stack than a new one does. */
static NOINLINE uint8_t families_around(struct thread *thread, const void *outer)
{
    while (thread->call_count && thread->calls[thread->call_count - 1].stack < (uintptr_t)outer)
        end_innermost(thread);
    return thread->call_count ? thread->calls[thread->call_count - 1].families : 0;
}

static COLD bool make_list(struct thread *thread)
{
    KEEP_ERRNO;
    if (thread->frames && !thread->calls)
        thread->calls = memory_take(FRAMES_MAX_DEPTH * sizeof *thread->calls);
    return thread->calls != NULL;
}

bool call_is_within(enum call_family family, struct call_place place)
{
    struct thread *thread = current_thread;
    return thread->call_count && !thread_is_busy(thread) &&
           families_around(thread, place.outer) & family;
}

bool call_begin(perfrt_region_t region, enum call_family family, struct call_place place)
{
    struct thread *thread = current_thread;
    if (unlikely(region <= 0 || (family != CALL_MPI && lock_is_mine())))
        return false;
    /* libc frees memory after a thread's last destructor. */
    if (unlikely(thread == &thread_unmeasured))
        return false;
    const uint8_t around = unlikely(thread->call_count) && !thread_is_busy(thread)
                               ? families_around(thread, place.outer)
                               : 0;
    if (family & around & CALL_MPI)
        return false;

    const int error = perfrt_enter(region);
    thread = current_thread;
    const uint32_t index = thread->call_count;
    if (unlikely(error || index == FRAMES_MAX_DEPTH || (!thread->calls && !make_list(thread)))) {
        if (error != -EBUSY)
            perfrt_leave(region);
        return false;
    }
    struct library_call *call = &thread->calls[index];
    call->stack = (uintptr_t)place.inner;
    compiler_barrier();
    thread->call_count = index + 1;
    compiler_barrier();
    *call = (struct library_call){(uintptr_t)place.inner, region, (uint8_t)(family | around)};
    return true;
}

/* The call is missing from the list in a forked child, and may be after a change of stacks. */
ALWAYS_INLINE bool end_inner_calls(struct thread *thread, struct call_place place)
{
    uint32_t count = thread->call_count;
    while (count && unlikely(thread->calls[count - 1].stack != (uintptr_t)place.inner))
        count--;
    while (count && unlikely(thread->call_count > count))
        end_innermost(thread);
    return count && thread->call_count;
}

bool call_has_returned(struct call_place place)
{
    return end_inner_calls(current_thread, place);
}

void call_end(struct call_place place)
{
    struct thread *thread = current_thread;
    if (likely(end_inner_calls(thread, place)))
        end_innermost(thread);
}

__attribute__((used)) _Unwind_Reason_Code call_personality(int version, _Unwind_Action actions)
{
    (void)version;
    if ((actions & _UA_CLEANUP_PHASE) && current_thread->call_count)
        end_innermost(current_thread);
    return _URC_CONTINUE_UNWIND;
}
