/* The runtime's start and end in a process. */
#pragma once

#include <stdbool.h>

#include "base/records/handover.h"
#include "markers/process.h"

/* Starts the runtime if need be, in a forked child anew. Hooks may run before any constructor, so
 * each begins with this. False if the caller should just pass through. */
bool process_ready(void);

/* True if the runtime has started in this very process. It starts nothing, and is false in a vfork
 * child, which shares its parent's memory. */
bool process_is_running(void);

/* These read every thread's totals and complete the record. Markers go on working. */
enum { STATUS_UNKNOWN = -1 };
void process_exit(int status);

/* `next` is null if the next program will not have the runtime. Returns whether it was filled in,
 * which is done in a vfork child too. */
bool process_replace(struct handover *next);

/* Has process_exit() called after all destructors, by the C library's on_exit() if there is one. */
void process_outlast_destructors(int (*on_exit)(void (*)(int, void *), void *));

/* After an exec that failed. */
void process_resume(void);

/* Before the calling thread loses the right to read any clock, the CPU's too. */
void process_leave_thread_alone(void);
