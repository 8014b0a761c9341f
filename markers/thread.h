/* The runtime's state for each thread, and the thread's block in the record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters.h"
#include "backends/meter.h"
#include "base/cpuset.h"
#include "base/record_format.h"
#include "markers/paths.h"

enum { THREADS_MAX_LIVE = 4096, THREADS_BEFORE_FOLDING = 4096 };

/* Which way a marker takes. Zero is what a forked child finds. */
enum gate {
    GATE_SLOW,
    GATE_TIME,  /* no counters */
    GATE_WATCH, /* CPU time and switches only: nothing to read unless the thread was switched out */
    GATE_LIVE,  /* hardware counters that were readable in user space at the last marker */
    GATE_FULL,  /* the kernel must be asked */
    GATE_BUSY,  /* or higher: inside a marker, and the value is its stack pointer */
};

/* A call in progress. */
struct frame {
    struct path *path;
    uint64_t start;
    uint64_t inner_ticks;
    uint32_t is_complete; /* its snapshot: see backends/meter.h; 2 while that is being done */
    uint32_t refused;     /* deeper calls of the same region that a limit has refused */
    uint64_t snapshot[];
};

/* One that a wrapper has begun: see wrappers/calls.h. */
struct library_call {
    uintptr_t stack;
    int32_t region;
    bool in_mpi;
};

/* What is known of a thread before it runs. */
struct thread_identity {
    uint32_t index;
    enum record_thread_kind kind;
    record_ref origin;
    uint32_t flags;
    /* These two save a system call each where they are known. */
    int32_t tid;
    const struct cpuset *cpus;
};

struct thread {
    uintptr_t gate;
    size_t frame_size;
    struct frame *top;  /* the first frame is the root, and always there */
    struct frame *last; /* that there is room for; the one after it is scratch space */
    struct meter meter;
    struct paths paths;

    struct frame *frames; /* null until the first marker */
    uint32_t refused;     /* over all frames; one more with `reads_node`, to close the gate */
    bool has_refused;
    bool reads_node;
    uint32_t call_count;
    struct library_call *calls;  /* null, or room for FRAMES_MAX_DEPTH */
    struct others *process_wide; /* one for each open process-wide region */
    struct record_thread *block; /* null past the limit on threads */
    record_ref ref;
    int32_t tid;
    uint64_t start_ticks;
    struct record_thread *earlier; /* totals of the earlier threads in a folded row */
    struct counters counters;
    record_ref loss_texts[LOSS_KINDS];
    uint32_t destructor_rounds;
    bool is_orphan; /* see markers/orphan.h */
    void *host_state;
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
    thread->gate = stack_pointer();
#endif
    compiler_barrier();
}

ALWAYS_INLINE bool thread_is_busy(const struct thread *thread)
{
    return thread->gate >= GATE_BUSY;
}

/* The calling thread's state, or null. */
struct thread *thread_if_known(void);

/* Starts measuring the calling thread. Null without memory, an id or a clock. */
struct thread *thread_begin(const struct thread_identity *identity, void *host_state);

/* The same for a thread that the host did not start, unless it has state already. */
struct thread *thread_adopt(bool from_its_start);

/* Measures the calling thread no further. */
void thread_end_now(void);

/* These need the lock. */
uint32_t thread_take_index(void);
void thread_return_index(uint32_t index);
void thread_note_cpus(struct thread *thread, const struct cpuset *cpus);
bool threads_configure(void);
void threads_forget(void);
void threads_read_all(void);

/* Adds the counts of all threads but the caller, those that have ended too. */
void threads_add_others(uint64_t *columns, struct record_columns *missing);

void threads_mark_unread(void);

/* Once in a process, whichever allocation failed. */
void thread_warn_of_memory(void);

/* Copies what the counters could not measure into the record. */
void thread_note_losses(struct thread *thread);
