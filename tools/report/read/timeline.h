/* A process's samples (base/records/timeline_format.h) as intervals. Those of a thread follow each
 * other without a gap from its start to its end, and add up to its totals. NAN is what is not
 * known. */
#pragma once

#include "tools/report/read/catalog.h"
#include "tools/report/read/process.h"

struct timeline_progress {
    const struct region *region; /* of the interval's thread */
    uint64_t calls;              /* that finished in the interval */
    double time;                 /* of those calls, which may have begun earlier */
    bool open;                   /* at its end */
};

struct timeline_interval {
    const struct process *process;
    const struct thread *thread;
    double start, end;          /* seconds after the process's start_unix_ns */
    double cpu_time;            /* seconds; at most end - start, unless the thread is folded */
    int32_t cpu;                /* where it last ran at `end`, or -1 */
    const struct value *counts; /* one for each event of the process */
    const struct timeline_progress *regions; /* those that made progress or are open */
    uint32_t region_count;
};

/* What the pointers lead to lasts only for the call. */
typedef void timeline_visitor(void *context, const struct timeline_interval *interval);

/* Whether the process ran under --timeline. One that no observer saw still has an interval for each
 * thread, and a problem that says so. */
bool timeline_exists(const struct process *process);

/* Streams the intervals: each thread's in order of time, with the threads interleaved. The process
 * must come from catalog_read() and still have its regions. `problems` gets
 * sentences on what was not sampled and why, each once. */
void timeline_read(const struct process *process, timeline_visitor *visit, void *context,
                   struct keyset *problems);

/* Says on stderr that the run has no samples, or what they lack. */
void timeline_tell(struct keyset *problems, bool exists);

/* ---- timeline_resources.c */

/* Those of a process follow each other too, and their bytes add up to its totals. */
struct resources_interval {
    double start, end;     /* seconds after the process's start_unix_ns */
    double resident_bytes; /* at `end` */
    double read_bytes, written_bytes;
};

typedef void resources_visitor(void *context, const struct resources_interval *interval);
void timeline_read_resources(const struct process *process, resources_visitor *visit,
                             void *context);

struct host_interval {
    const char *host;
    double start, end;                              /* seconds after the run's start_unix_ns */
    double resident_bytes, used_bytes, limit_bytes; /* at `end` */
};

typedef void host_visitor(void *context, const struct host_interval *interval);
void timeline_read_hosts(struct catalog *catalog, const struct catalog_run *run,
                         host_visitor *visit, void *context);
