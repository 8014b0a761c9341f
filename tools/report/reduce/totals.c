#include "tools/report/reduce/totals.h"

#include "tools/lib/memory.h"

void totals_add(struct totals *totals, const uint32_t events[], const struct value counts[],
                uint32_t count)
{
    totals->parts++;
    for (uint32_t i = 0; i < count; i++)
        total_add_value(ELEMENT(totals->by_event, totals->count, events[i]), counts[i]);
}

struct value totals_get(const struct totals *totals, uint32_t event)
{
    if (event >= totals->count || !totals->by_event[event].known)
        return VALUE_UNKNOWN;
    struct value sum = totals->by_event[event].sum;
    sum.partial |= totals->by_event[event].known < totals->parts;
    return sum;
}
