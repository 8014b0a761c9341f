/* How much data keeps a kernel in each level of the memory hierarchy, and how much there is room
 * for. */
#pragma once

#include "tools/perfrt/bench/bench.h"

struct level_size {
    bool exists;
    uint64_t bytes;     /* for each thread */
    const char *reason; /* why no size suits; else null */
};

/* For one thread on each of `cpus`. Fills the caches and LEVEL_MEMORY. */
void sizes_for_levels(const struct cpu_list *cpus, struct level_size sizes[LEVEL_COUNT]);

/* What can be taken without swapping or exceeding the cgroup's limit. */
uint64_t free_memory(void);
