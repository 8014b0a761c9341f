#include "tools/report/table/views.h"

#include <math.h>

#include "tools/lib/memory.h"

void view_event_columns(struct grid *grid, const struct overview *overview, const char *note)
{
    for (uint32_t e = 0; e < overview->event_count; e++) {
        const struct overview_event *event = &overview->events[e];
        if (!event->available)
            continue;
        SCOPED_STRING lower =
            new_string("%s%s%s", event->unit, *event->unit && *note ? ", " : "", note);
        grid_number_column(grid, *lower ? event->name : "", *lower ? lower : event->name);
    }
}

void view_event_cells(struct grid *grid, const struct overview *overview,
                      const struct totals *counts)
{
    for (uint32_t e = 0; e < overview->event_count; e++)
        if (overview->events[e].available)
            grid_put(grid, quantity_sum(totals_get(counts, e), overview->events[e].kind).text);
}

void view_spread_cells(struct grid *grid, const struct total *times)
{
    const bool known = times->known && !times->unknown;
    grid_put(grid, quantity_time(known ? times->min : NAN).text);
    grid_put(grid, quantity_time(known ? times->sum.number / (double)times->known : NAN).text);
    grid_put(grid, quantity_time(known ? times->max : NAN).text);
}
