/* The least that a marker in a shared library can be. It checks nothing and knows no nesting. */
#include <perfrt.h>

#include "base/system/clock.h"

static THREAD_LOCAL struct region {
    uint64_t start, ticks, calls, shortest, longest;
} regions[2];

int perfrt_enter(perfrt_region_t region)
{
    regions[region].start = cpu_ticks();
    return 0;
}

int perfrt_leave(perfrt_region_t region)
{
    struct region *const totals = &regions[region];
    const uint64_t ticks = cpu_ticks() - totals->start;
    if (unlikely(ticks - 1 < totals->shortest - 1))
        totals->shortest = ticks;
    if (unlikely(ticks > totals->longest))
        totals->longest = ticks;
    totals->ticks += ticks;
    compiler_barrier();
    totals->calls++;
    return 0;
}
