/* The runtime's state for the whole process. markers/life_cycle.c fills it in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/plan.h"
#include "base/elf/objects.h"
#include "base/records/format.h"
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
};

extern __attribute__((visibility("hidden"))) struct process process;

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
