/* Sets of CPUs, and threads' affinity. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that Linux can be built for. */
enum { CPUSET_MAX_CPUS = 8192 };

struct cpuset {
    uint64_t words[CPUSET_MAX_CPUS / 64];
};

static inline void cpuset_add(struct cpuset *set, uint32_t cpu)
{
    if (cpu < CPUSET_MAX_CPUS)
        set->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

static inline bool cpuset_has(const struct cpuset *set, uint32_t cpu)
{
    return cpu < CPUSET_MAX_CPUS && (set->words[cpu / 64] >> cpu % 64 & 1);
}

static inline void cpuset_unite(struct cpuset *set, const struct cpuset *more)
{
    for (size_t i = 0; i < CPUSET_MAX_CPUS / 64; i++)
        set->words[i] |= more->words[i];
}

uint32_t cpuset_count(const struct cpuset *set);
bool cpuset_equal(const struct cpuset *a, const struct cpuset *b);

/* Such as "0-3,8". */
void cpuset_format(const struct cpuset *set, char *buffer, size_t size);

/* These go straight to the kernel; `tid` 0 is the caller. They return a negative errno on failure.
 * affinity_get() otherwise returns how many words the kernel uses. */
int affinity_get(int32_t tid, struct cpuset *set);
int affinity_set(int32_t tid, const struct cpuset *set);

/* Every CPU that the caller could move to: online and in its cgroup, wherever it is bound now. */
int affinity_reachable(struct cpuset *set);
