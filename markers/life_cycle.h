/* The runtime's start and end in a process. */
#pragma once

#include <stdbool.h>

#include "markers/process.h"

/* Starts the runtime if need be, in a forked child anew. Hooks may run before any constructor, so
 * each begins with this. False if the caller should just pass through. */
bool process_ready(void);

/* True if the runtime has started in this very process. It starts nothing, and is false in a vfork
 * child, which shares its parent's memory. */
bool process_is_running(void);

/* Reads every thread's totals and completes the record. Markers go on working. */
void process_finish(enum record_state state);

/* After an exec that failed. */
void process_resume(void);

/* Before the calling thread loses the right to read any clock, the CPU's too. */
void process_leave_thread_alone(void);
