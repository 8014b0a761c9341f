/* What every thread of the process counts, and where the numbers go.
 *
 * A *snapshot* holds raw readings, in slots: first the usage figures, then what the kernel gives
 * for each perf group. The difference of two snapshots is added to *columns*, as in the record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/perf.h"
#include "backends/events/events.h"
#include "base/records/format.h"

/* In a region's snapshot, SLOT_CPU_TIME holds the ticks spent off the CPU. */
enum { SLOT_CPU_TIME, SLOT_SWITCHES, SLOT_MINOR_FAULTS, SLOT_MAJOR_FAULTS, USAGE_SLOTS };

/* Events that the kernel runs together: one perf group on each PMU that has them. */
struct counter_set {
    uint8_t members[EVENTS_MAX]; /* positions in the event list */
    uint32_t size;
    uint32_t pmus;
    bool kernel_reads_only; /* a read() of `slots` resets the hardware, so rdpmc must not mix in */
    uint32_t slot;          /* of its first group */
    uint32_t column;        /* of its first member; running and missed time follow the last */
};

struct plan {
    struct event_list list;
    struct counter_set sets[EVENTS_MAX];
    uint32_t set_count;
    uint32_t groups;   /* over all sets and PMUs */
    uint32_t counters; /* likewise */
    uint32_t slots;
    uint32_t columns;
    int32_t usage_columns[SOURCE_PERF]; /* by source; RECORD_NO_COLUMN unless asked for */
    uint64_t split_bundle;              /* the events of one that did not fit into one set, or 0 */
    bool counts_faults;
    bool counts_scheduling; /* CPU time or switches */
};

/* Tries each event of plan->list, marks those that cannot be counted, and fills in the rest. */
void plan_build(struct plan *plan);

/* Where an event's count is, and the time it ran; either may be RECORD_NO_COLUMN. */
int32_t plan_column(const struct plan *plan, uint32_t event, int32_t *running_column);

/* Of the usage slots alone, and of all. */
void plan_add_usage(const struct plan *plan, uint64_t *columns, const uint64_t *from,
                    const uint64_t *to);
void plan_add_difference(const struct plan *plan, uint64_t *columns, const uint64_t *from,
                         const uint64_t *to);

static inline uint32_t set_group_slot(const struct counter_set *set, uint32_t pmu)
{
    return set->slot + pmu * (GROUP_VALUES + set->size);
}

static inline void columns_add(struct record_columns *columns, int32_t column)
{
    if (column >= 0)
        columns->bits[column / 64] |= UINT64_C(1) << column % 64;
}

static inline bool columns_have(const struct record_columns *columns, int32_t column)
{
    return columns->bits[column / 64] >> column % 64 & 1;
}

/* Packing perf events into sets. Only the kernel knows which events fit together, so it is asked.
 */
enum { TRIAL_IDLE, TRIAL_RAN };

/* Opens the set's group on one PMU for a moment. Returns whether it ran, or a negative errno. */
typedef int group_trial(const struct event_list *list, const struct counter_set *set, uint32_t pmu);

/* Fills in the members of plan->sets and plan->split_bundle, and marks the events that cannot be
 * counted even alone. */
void packing_make_sets(struct plan *plan, group_trial *try_group);
