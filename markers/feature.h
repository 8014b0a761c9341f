/* Whatever the runtime does beside timing and counting regions is a feature: a set of callbacks in
 * the list that markers/standalone.c or preload/start.c defines. */
#pragma once

#include <stdbool.h>

#include "base/records/format.h"
#include "base/text/text.h"

struct handover;
struct path;
struct thread;

/* What becomes of a program's account. */
enum process_outcome {
    OUTCOME_SAVED,     /* its record is in a file, unless that has failed */
    OUTCOME_SHORT,     /* it leaves no file; the record in memory has totals if any were wanted */
    OUTCOME_CONTINUED, /* it was brief and calls exec, so the next program counts from its start */
};

/* Each function may be null, and is called with the lock held unless it says otherwise. */
struct feature {
    /* Once, after the settings were read. False keeps the runtime out of this process. */
    bool (*accepts_process)(void);
    void (*configure)(void);
    /* Once the record exists, before main is added; again in a forked child. */
    void (*process_begins)(bool forked);
    /* Once the record has moved into a file. */
    void (*record_has_file)(void);
    /* At exit or exec, in this order. `wants_totals` is asked only if the process is too short for
     * a file. The threads' totals are read after `record_ends`, which follows only if they are. */
    void (*process_ends)(void);
    bool (*wants_totals)(void);
    void (*record_ends)(enum record_state state);
    /* Adds to the baseline of the next program, which with `continues` is this one's. */
    void (*process_hands_over)(struct handover *next, bool continues);
    void (*process_has_ended)(enum record_state state, enum process_outcome outcome);
    /* Before another feature reads the tallies, for one that keeps some back. */
    void (*tallies_are_read)(void);
    /* After an exec that failed. */
    void (*process_resumes)(void);
    /* Before the program installs a seccomp filter that forbids sched_setaffinity(). */
    void (*affinity_freezes)(void);
    /* Around a fork that runs no fork handlers; the second in the parent alone. Without the lock.
     */
    void (*bare_fork_begins)(void);
    void (*bare_fork_ends)(void);

    /* On each thread that has a block, once its counters are open. */
    void (*thread_begins)(struct thread *thread);
    /* On a thread whose start no hook has seen. */
    void (*thread_adopted)(struct thread *thread);
    /* At a thread's first marker; with null, where the program starts LIKWID's. */
    void (*markers_begin)(struct thread *thread);
    void (*thread_ends)(struct thread *thread);

    /* Without the lock. All but the last only after thread_watch_regions(), and outside the
     * region's own measurement. A call that is not counted after all has `region_is_dropped` for
     * its end. */
    void (*region_begins)(const struct path *path);
    void (*region_ends)(const struct path *path);
    void (*region_is_dropped)(const struct path *path);
    void (*region_is_reset)(const struct path *path);
    void (*end_is_unmatched)(struct span name);
};

/* Ends with a null. */
extern const struct feature *const features[];

/* Whether this copy of the runtime is libperfrt.so, which starts with the process and sees every
 * thread's start. */
extern const bool runtime_is_preload;

#define TELL_FEATURES(callback, ...)                                                               \
    for (const struct feature *const *told = features; *told; told++)                              \
        if ((*told)->callback)                                                                     \
    (*told)->callback(__VA_ARGS__)

/* Those that work without the preload too. */
extern const struct feature sockets_feature, peak_memory_feature, process_io_feature,
    observer_feature;
/* The observer gets its chance to read the sockets before the process itself does. */
#define COMMON_FEATURES                                                                            \
    &peak_memory_feature, &process_io_feature, &observer_feature, &sockets_feature
