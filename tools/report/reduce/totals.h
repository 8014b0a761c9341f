/* Counts summed over threads or regions. Start with {0}. */
#pragma once

#include "tools/lib/value.h"

/* Totals by the overview's event number. */
struct totals {
    struct total *by_event;
    uint32_t count;
    uint64_t parts;
};

/* Adds one thread's or region's counts; `events` has the number of each. The part is unknown for
 * every other event. */
void totals_add(struct totals *totals, const uint32_t events[], const struct value counts[],
                uint32_t count);

/* Partial if some part lacks the event. */
struct value totals_get(const struct totals *totals, uint32_t event);

/* A sum or a maximum, as a lower bound if `lack` says why processes are missing. */
static inline struct value value_lacking(struct value value, const char *lack)
{
    if (!isnan(value.number))
        value_limit(&value, value_at_least(0, lack));
    return value;
}

/* With an unknown part for those processes, which leaves no least and no mean. */
static inline struct total total_lacking(struct total total, const char *lack)
{
    if (lack)
        total_add_value(&total, value_unavailable((struct excuse){.reason = lack}));
    return total;
}
