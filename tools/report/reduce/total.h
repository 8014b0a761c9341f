/* Sums that remember what they lack. Start with {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tools/lib/quantity.h"
#include "tools/report/read/process.h"

struct quantity quantity_sum(struct total total, enum quantity_kind kind);

/* The sum of the known parts; NAN without any. */
double total_sum(const struct total *total);

/* Totals by the overview's event number. */
struct totals {
    struct total *by_event;
    uint32_t count;
    uint64_t parts;
};

/* Adds one thread's or region's counts; `events` has the number of each. The part is unknown for
 * every other event. */
void totals_add(struct totals *totals, const uint32_t events[], const struct count counts[],
                uint32_t count);

struct total totals_get(const struct totals *totals, uint32_t event);
