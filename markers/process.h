/* The runtime's state for the whole process. markers/life_cycle.c fills it in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/plan.h"
#include "base/elf/objects.h"
#include "base/records/format.h"
#include "base/records/observer.h"
#include "base/records/run.h"
#include "base/system/clock.h"
#include "groups/selection.h"

struct process {
    struct record_header *header; /* null if the runtime is off */
    int32_t pid;
    uint32_t forks;  /* between the process that was executed and this one */
    bool is_in_exit; /* which will go on to flush the streams */
    struct address_range constants;
    struct run run;
    struct selection selection;
    struct plan plan;
    /* markers/observer_link.c fills it in. */
    struct {
        struct observer_address address;
        bool is_wanted; /* until it is found missing */
        uint64_t key, period_ns;
    } observer;
};

extern __attribute__((visibility("hidden"))) struct process process;

static inline bool process_may_be_sampled(void)
{
    return process.observer.is_wanted && process.observer.period_ns;
}

/* Brings the record's tick rate up to date. */
static inline void process_calibrate(void)
{
    double rate = ticks_per_second();
    __atomic_store(&process.header->ticks_per_second, &rate, __ATOMIC_RELAXED);
}

static inline void process_count(uint64_t *header_field)
{
    __atomic_fetch_add(header_field, 1, __ATOMIC_RELAXED);
}
