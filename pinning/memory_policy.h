/* Where the calling thread's memory comes from. Threads and children inherit it. */
#pragma once

#include "base/system/cpuset.h"
#include "base/text/text.h"

enum memory_policy { MEMORY_DEFAULT, MEMORY_BIND, MEMORY_INTERLEAVE };

/* Sets a policy over the NUMA nodes of `cpus`, unless the thread has one. */
bool memory_policy_apply(enum memory_policy policy, const struct cpuset *cpus,
                         struct problem *problem);

/* Removes the thread's policy if it is what memory_policy_apply() makes of these. */
void memory_policy_undo(enum memory_policy policy, const struct cpuset *cpus);
