/* What is known of a process, a thread or a call that never finished, or has not yet. */
#pragma once

#include "tools/lib/record_reader.h"
#include "tools/report/read/process.h"

/* How far a record reaches. It lasts as long as the snapshot and the process's regions. */
struct reach {
    struct process *process;
    uint64_t end;    /* in ticks */
    const char *cut; /* why the process went on after that; null if it did not */
    /* By their threads' offsets / RECORD_ALIGN, the process's at 0; null if none counts. */
    const struct record_seen **seen;
};

/* The one reason for all that would have been read at its end. */
const char *why_not_to_end(const struct process *process);

/* Also gives the process its time. */
struct reach reach_of(struct process *process, const struct snapshot *snapshot);

/* For a thread without RECORD_THREAD_READ, whose block is at `ref`. */
void thread_take_so_far(const struct reach *reach, record_ref ref,
                        const struct record_thread *block, struct thread *thread);

void region_take_so_far(const struct reach *reach, const struct record_thread *thread,
                        const struct record_region *block, struct region *region);

/* Whether the observer's reading stands in for the process's own tally of that name. */
bool reach_replaces_tally(const struct reach *reach, const char *name);

/* After all blocks: adds those tallies, and what follows from each thread's tree of regions. */
void reach_finish(const struct reach *reach);
