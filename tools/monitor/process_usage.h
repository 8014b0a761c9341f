/* A process's CPU time, switches and faults without perf events, which show an ordinary user no
 * switches and only some faults. */
#pragma once

#include <time.h>

#include "backends/events/events.h"
#include "tools/monitor/tally.h"
#include "tools/monitor/thread_list.h"

struct process_usage {
    int32_t pid;
    clockid_t clock;
    uint64_t start_ticks; /* tells it from a later process with its number */
    bool needs_threads;   /* set by the caller: switches are wanted */
    bool ended;
    uint32_t updates;
    uint32_t failures; /* updates that found nothing to read */
    uint64_t cpu_ns, minor_faults, major_faults;

    /* The kernel tells switches by thread, and forgets those of one that has ended. */
    struct thread_list threads;
    struct thread_usage {
        double cpu_ns, switches;
    } * of_threads;
    uint64_t switches, seen_ns, missed_ns;
    uint32_t switch_losses;
};

/* False if no such process runs. */
bool process_usage_open(struct process_usage *usage, int32_t pid);

void process_usage_update(struct process_usage *usage);

/* As of the last update, for a source before SOURCE_PERF. */
struct tally process_usage_tally(const struct process_usage *usage, enum event_source source);

void process_usage_close(struct process_usage *usage);
