/* The runtime's start and end in a process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/plan.h"
#include "base/objects.h"
#include "base/record_format.h"
#include "base/run.h"
#include "groups/selection.h"

struct process {
    struct record_header *header; /* null if the runtime is off */
    int32_t pid;
    uint32_t forks; /* between the process that was executed and this one */
    struct address_range constants;
    struct run run;
    struct selection selection;
    struct plan plan;
};

extern __attribute__((visibility("hidden"))) struct process process;

/* Starts the runtime if need be, in a forked child anew. Hooks may run before any constructor, so
 * each begins with this. False if the caller should just pass through. */
bool process_ready(void);

/* True if the runtime has started in this very process. It starts nothing, and is false in a vfork
 * child, which shares its parent's memory. */
bool process_is_running(void);

/* Brings the record's tick rate up to date. */
void process_calibrate(void);

/* Reads every thread's totals and completes the record. Markers go on working. */
void process_finish(enum record_state state);

/* After an exec that failed. */
void process_resume(void);

/* Before the calling thread loses the right to read any clock, the CPU's too. */
void process_leave_thread_alone(void);

static inline void process_count(uint64_t *header_field)
{
    __atomic_fetch_add(header_field, 1, __ATOMIC_RELAXED);
}
