/* The profile beside a process's record. Nothing in the file is trusted. */
#pragma once

#include "base/records/profile_format.h"
#include "tools/report/read/process.h"

/* Every position and text in it is within bounds, and no stack is deeper than PROFILE_MOST_FRAMES.
 * Without a file, or with a damaged one, all counts in `header` are 0. */
struct process_profile {
    bool was_asked_for; /* by the process's settings, or else there is a file */
    bool is_damaged;
    const char *problem; /* why some or all was not sampled, with the remedy; or null */
    uint64_t samples, lost, truncated;
    struct profile_header header;
    const struct profile_object *objects;
    const struct profile_function *functions;
    const struct profile_place *places;
    const struct profile_node *nodes;
    const struct profile_thread *threads;
    const struct profile_count *counts;
    const char *strings;
};

/* It lasts as long as the process's `scratch`. */
struct process_profile profile_read(const struct process *process);

/* For each of the profile's threads, the position of the process's thread that holds it, or
 * PROFILE_NONE if the record does not have it yet. A new array. */
uint32_t *profile_thread_positions(const struct process_profile *profile,
                                   const struct process *process);

/* The position among the thread's regions: NO_PARENT for none, and false if it has no such one. */
bool profile_find_region(const struct process *process, const struct thread *thread,
                         record_ref block, uint32_t *position);

/* Whether that region and all around it are of none of the kinds, each of which is a bit. */
bool profile_is_outside(const struct process *process, const struct thread *thread,
                        record_ref block, uint32_t kinds);

static inline const struct profile_function *
profile_function_at(const struct process_profile *profile, uint32_t node)
{
    return &profile->functions[profile->places[profile->nodes[node].place].function];
}
