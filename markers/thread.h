/* The runtime's state for each thread.
 *
 * It is reached through one thread-local pointer, since large TLS would overflow a minimal
 * stack. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/counters.h"
#include "backends/counters/meter.h"
#include "base/records/format.h"
#include "base/records/handover.h"
#include "base/system/cpuset.h"
#include "markers/paths.h"

/* Which way a marker takes. Zero is what a forked child finds. A single comparison with GATE_TIME
 * picks out the first three: less, equal, and above as an unsigned number. */
enum gate {
    GATE_SAMPLED_TIME = -4, /* no counters, but samples */
    GATE_TIME,              /* no counters */
    GATE_LIVE, /* hardware counters that were readable in user space at the last marker */
    GATE_SLOW = 0,
    GATE_WATCH, /* CPU time and switches only: nothing to read unless the thread was switched out */
    GATE_FULL,  /* the kernel must be asked */
    GATE_BUSY,  /* or higher: inside a marker, and the value is its stack pointer */
};

/* A call in progress. */
struct frame {
    struct path *path; /* above the top it stays valid: see frames_guess() */
    uint64_t start;
    uint64_t inner_ticks;
    uint32_t
        is_complete;  /* its snapshot: see backends/counters/meter.h; 2 while that is being done */
    uint32_t refused; /* deeper calls of the same region that a limit has refused */
    uint64_t snapshot[];
};

/* One that a wrapper has begun: see wrappers/calls.h. */
struct library_call {
    uintptr_t stack;
    int32_t region;
    uint8_t families; /* its own, and those of the calls around it */
};

/* One that was pushed: see wrappers/annotations/annotation.h. */
struct annotation {
    const void *stack;
    uintptr_t owner;
    int32_t region, level;
};

/* The kernel's figures for a thread, and which of them could be read. */
struct thread_reading {
    struct task_figures figures;
    bool has_cpu, has_switches, has_waited;
};

/* See markers/samples.h. */
struct sample_watch {
    const volatile uint32_t *head; /* differs from `seen` after a sample */
    uintptr_t seen; /* as wide as the pointer, so that one instruction can load both */
    uint32_t ring_size;
    perf_page *ring;
    struct record_sample_log *log;
};

struct thread {
    struct meter meter; /* first, so that markers need not compute its address */
    intptr_t gate;
    size_t frame_size;
    struct frame *top;         /* the first frame is the root, and always there */
    struct frame *last;        /* that there is room for; the one after it is scratch space */
    ptrdiff_t frame_step_down; /* -frame_size, which as an index saves an instruction */
    struct sample_watch samples;
    struct paths paths;

    struct frame *frames; /* null until the first marker */
    uint32_t refused;     /* over all frames; one more with `watches_regions`, to close the gate */
    bool has_refused;
    bool in_crowd, defers_watch; /* it gets a helper process only once that pays */
    bool watches_regions;
    uint32_t call_count;
    struct library_call *calls;  /* null, or room for FRAMES_MAX_DEPTH */
    struct mpi_sites *mpi_sites; /* null until its first MPI call */
    struct others *process_wide; /* one for each open process-wide region */
    struct record_thread *block; /* null past the limit on threads */
    struct record_seen *seen;    /* null without an observer */
    record_ref ref;
    int32_t tid;
    uint64_t start_ticks;
    struct thread_reading baseline, latest;
    uint64_t excused_switches; /* voluntary ones that do not show that it has blocked */
    uint32_t lock_sleeps;      /* as of when those were last counted */
    uint64_t uncounted_cpu_ns; /* before its perf events began */
    struct mode_samples {
        uint64_t user, kernel;
    } earlier_samples;             /* of a folded row */
    struct record_thread *earlier; /* totals of the earlier threads in a folded row */
    struct counters counters;
    record_ref loss_texts[LOSS_KINDS];
    uint32_t destructor_rounds;
    bool is_parents_copy;           /* see markers/fork_in_marker.h */
    struct annotation *annotations; /* null, or room for FRAMES_MAX_DEPTH */
    uint32_t annotation_count, annotations_refused;
    void *placement;
    struct thread *next, **link;
};

/* Never null: a thread without state points at one of the stand-ins, which are never written. */
extern THREAD_LOCAL struct thread *current_thread;
extern __attribute__((visibility("hidden"))) struct thread thread_unknown, thread_unmeasured;

ALWAYS_INLINE uintptr_t stack_pointer(void)
{
    uintptr_t pointer;
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
#else
    pointer = (uintptr_t)__builtin_frame_address(0);
#endif
    return pointer;
}

ALWAYS_INLINE void thread_set_busy(struct thread *thread)
{
    compiler_barrier();
#if defined(__x86_64__)
    __asm__ volatile("mov %%rsp, %0" : "=m"(thread->gate));
#else
    thread->gate = (intptr_t)stack_pointer();
#endif
    compiler_barrier();
}

ALWAYS_INLINE bool thread_is_busy(const struct thread *thread)
{
    return thread->gate >= GATE_BUSY;
}

/* The calling thread's state, or null. */
ALWAYS_INLINE struct thread *thread_if_known(void)
{
    /* The stand-ins have no id, nor has the state that a forked child finds. */
    return current_thread->tid ? current_thread : NULL;
}

/* For a feature's markers_begin(): keeps the thread's markers on the slow path, where features are
 * told of each. */
static inline void thread_watch_regions(struct thread *thread)
{
    thread->refused += !thread->watches_regions;
    thread->watches_regions = true;
}

/* Copies what the counters could not measure into the record. */
void thread_note_losses(struct thread *thread);
void thread_note_loss(struct thread *thread, enum counter_loss loss);
