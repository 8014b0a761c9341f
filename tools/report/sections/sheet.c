#include "tools/report/sections/sheet.h"

void put_texts(struct sheet *sheet, const char *name, const char *const texts[], uint32_t count)
{
    IN_LIST(sheet, .name = name)
        for (uint32_t i = 0; i < count; i++)
            put_text(sheet, texts[i]);
}

void put_spread(struct sheet *sheet, const struct total *times, const char *heading,
                const char *lack)
{
    const struct total all = total_lacking(*times, lack);
    put_seconds(sheet, total_known_min(&all), .name = "min", .heading = heading, .detail = "min");
    put_seconds(sheet, total_known_mean(&all), .name = "mean", .heading = heading,
                .detail = "mean");
    put_seconds(sheet, total_known_max(&all), .name = "max", .heading = heading, .detail = "max");
}

void put_event_totals(struct sheet *sheet, const struct overview *overview,
                      const struct totals *counts, const char *detail)
{
    for (uint32_t e = 0; e < overview->event_count; e++) {
        const struct overview_event *event = &overview->events[e];
        if (!event->available)
            continue;
        SCOPED_STRING both =
            new_string("%s%s%s", event->unit, *event->unit && *detail ? ", " : "", detail);
        put_value(sheet, totals_get(counts, e), event->kind, .heading = event->name,
                  .detail = both);
    }
}

void put_metric_totals(struct sheet *sheet, const struct overview *overview,
                       const struct totals *counts, double time)
{
    const struct metric_set *set = &overview->metrics;
    for (uint32_t m = 0; m < set->count; m++)
        if (!overview_lacking_input(overview, &set->items[m]).length)
            put_value(sheet, metric_of_totals(set, &set->items[m], counts, time), QUANTITY_REAL,
                      .heading = set->items[m].key, .detail = set->items[m].unit,
                      .optional = sheet->format == FORMAT_SUMMARY);
}
