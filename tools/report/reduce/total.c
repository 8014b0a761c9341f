#include "tools/report/reduce/total.h"

#include <math.h>

#include "tools/lib/memory.h"

struct quantity quantity_sum(struct total total, enum quantity_kind kind)
{
    return quantity_text(total.known ? total_value(&total) : VALUE_UNKNOWN, kind);
}

double total_sum(const struct total *total)
{
    return total->known ? total->sum.number : NAN;
}

void totals_add(struct totals *totals, const uint32_t events[], const struct count counts[],
                uint32_t count)
{
    totals->parts++;
    for (uint32_t i = 0; i < count; i++) {
        while (totals->count <= events[i])
            (void)APPEND(totals->by_event, totals->count);
        struct total *total = &totals->by_event[events[i]];
        total_add(total, counts[i].value);
        total->sum.estimated |= counts[i].coverage < 1 && !isnan(counts[i].value);
    }
}

struct total totals_get(const struct totals *totals, uint32_t event)
{
    struct total total = event < totals->count ? totals->by_event[event] : (struct total){0};
    total.unknown = totals->parts > total.known ? totals->parts - total.known : 0;
    return total;
}
