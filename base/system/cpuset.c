#include "base/system/cpuset.h"

#include <string.h>

#include "base/system/sys.h"
#include "base/text/text.h"

uint32_t cpuset_count(const struct cpuset *set)
{
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        if (set->words[i])
            count += (uint32_t)__builtin_popcountll(set->words[i]);
    return count;
}

bool cpuset_equal(const struct cpuset *a, const struct cpuset *b)
{
    return !memcmp(a, b, sizeof *a);
}

void cpuset_format(const struct cpuset *set, char *buffer, size_t size)
{
    buffer[0] = '\0';
    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++) {
        if (!cpuset_has(set, cpu))
            continue;
        const uint32_t first = cpu;
        while (cpuset_has(set, cpu + 1))
            cpu++;
        text_append(buffer, size, "%s%u", buffer[0] ? "," : "", first);
        if (cpu > first)
            text_append(buffer, size, "-%u", cpu);
    }
}

int affinity_get(int32_t tid, struct cpuset *set)
{
    memset(set, 0, sizeof *set);
    const long bytes = sys(sched_getaffinity, tid, sizeof *set, set);
    return bytes < 0 ? (int)bytes : (int)((size_t)bytes / sizeof set->words[0]);
}

int affinity_set(int32_t tid, const struct cpuset *set)
{
    return (int)sys(sched_setaffinity, tid, sizeof *set, set);
}

/* The kernel cuts a request for every CPU down to those that it permits. */
int affinity_reachable(struct cpuset *set)
{
    struct cpuset before;
    int result = affinity_get(0, &before);
    if (result < 0)
        return result;
    memset(set, 0xff, sizeof *set);
    if (affinity_set(0, set) < 0) {
        *set = before;
        return 0;
    }
    result = affinity_get(0, set);
    affinity_set(0, &before);
    return result < 0 ? result : 0;
}
