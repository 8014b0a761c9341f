/* Ranges that belong to no thread. An id selects a slot, and is passed over while that is taken. */
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/life_cycle.h"
#include "markers/regions.h"
#include "wrappers/annotations/annotation.h"

enum { MOST_RANGES = 16384 };

static struct range {
    uint32_t id; /* 0 while the slot is free */
    perfrt_region_t region;
    uint64_t start; /* 0 while it is stopped */
    uint32_t forks; /* of the process that has started it */
} * ranges;

static uint32_t last_id, taken;

static bool has_table(void)
{
    if (likely(__atomic_load_n(&ranges, __ATOMIC_ACQUIRE)))
        return true;
    KEEP_ERRNO;
    LOCKED;
    if (!ranges)
        __atomic_store_n(&ranges, memory_keep(MOST_RANGES * sizeof *ranges), __ATOMIC_RELEASE);
    return ranges != NULL;
}

static uint32_t next_id(void)
{
    const uint32_t id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    return id ? id : __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
}

uint32_t range_create(perfrt_region_t region)
{
    if (!region || !has_table())
        return next_id();
    while (__atomic_load_n(&taken, __ATOMIC_RELAXED) < MOST_RANGES) {
        const uint32_t id = next_id();
        struct range *range = &ranges[id % MOST_RANGES];
        if (__atomic_compare_exchange_n(&range->id, &(uint32_t){0}, id, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            __atomic_add_fetch(&taken, 1, __ATOMIC_RELAXED);
            range->region = region;
            return id;
        }
    }
    process_count(&process.header->dropped_calls);
    log_warn_once("%d NVTX ranges or Kokkos sections are open, and further ones are not measured; "
                  "look for a start without its end",
                  MOST_RANGES);
    return next_id();
}

static struct range *find(uint32_t id)
{
    struct range *table = __atomic_load_n(&ranges, __ATOMIC_ACQUIRE);
    return id && table && __atomic_load_n(&table[id % MOST_RANGES].id, __ATOMIC_RELAXED) == id
               ? &table[id % MOST_RANGES]
               : NULL;
}

static bool is_running(const struct range *range)
{
    return __atomic_load_n(&range->start, __ATOMIC_ACQUIRE) && range->forks == process.forks;
}

/* A thread that the runtime has left alone may not read the clock. */
static bool may_measure(void)
{
    return current_thread->frames || (process_ready() && current_thread != &thread_unmeasured);
}

void range_start(uint32_t id)
{
    struct range *range = find(id);
    if (!range || !may_measure() || is_running(range))
        return;
    range->forks = process.forks;
    __atomic_store_n(&range->start, ticks_now(), __ATOMIC_RELEASE);
}

void range_stop(uint32_t id)
{
    struct range *range = find(id);
    if (!range || !may_measure())
        return;
    const uint64_t start = __atomic_exchange_n(&range->start, 0, __ATOMIC_ACQUIRE);
    const uint64_t now = ticks_now();
    if (start && range->forks == process.forks)
        regions_add_call(range->region, now > start ? now - start : 0);
}

void range_destroy(uint32_t id)
{
    struct range *range = find(id);
    if (!range)
        return;
    __atomic_store_n(&range->start, 0, __ATOMIC_RELAXED);
    if (__atomic_compare_exchange_n(&range->id, &id, 0, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        __atomic_sub_fetch(&taken, 1, __ATOMIC_RELAXED);
}

void ranges_warn_of_unfinished(void)
{
    for (uint32_t i = 0; __atomic_load_n(&taken, __ATOMIC_RELAXED) && i < MOST_RANGES; i++) {
        const struct name *name = is_running(&ranges[i]) ? names_get(ranges[i].region) : NULL;
        if (name)
            log_warn_once("'%.200s' was started and never ended; such calls of NVTX ranges and "
                          "Kokkos sections are not counted",
                          name->text);
    }
}
