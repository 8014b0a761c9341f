/* The library that the marker code is linked into: markers/standalone.c or the preload. */
#pragma once

#include <stdbool.h>

#include "base/text.h"

struct thread;

/* Each function may be null, and is called with the lock held. */
struct host {
    bool is_preload;
    /* Once, after the settings were read. False keeps the runtime out of this process. */
    bool (*wants_process)(void);
    void (*configure)(void);
    /* Once the record exists, before main is added; again in a forked child. */
    void (*process_begins)(bool forked);
    /* As a process that has a record exits. */
    void (*process_exits)(void);
    /* Before the threads' totals are read for the last time, at exit or exec. */
    void (*process_finishes)(void);
    /* At a thread's first marker, and where it starts LIKWID's. */
    void (*markers_begin)(void);
    /* Before the program installs a seccomp filter that forbids sched_setaffinity(). */
    void (*affinity_freezes)(void);
    /* On a thread that the host did not start. */
    void (*thread_adopted)(struct thread *thread);
    void (*thread_ends)(struct thread *thread);
    /* This one without the lock. */
    void (*end_is_unmatched)(struct span name);
};

extern const struct host host;
