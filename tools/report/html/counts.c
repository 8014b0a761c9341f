#include "tools/report/html/counts.h"

#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"
#include "tools/report/table/view_metrics.h"

static bool has_inputs(const struct overview *overview, uint32_t metric)
{
    return !view_metric_lacking_input(overview, &overview->metrics.items[metric]).length;
}

static json_t *event_cell(const struct overview *overview, uint32_t event,
                          const struct totals *counts)
{
    const bool nanoseconds = overview->events[event].kind == QUANTITY_NANOSECONDS;
    return html_sum(totals_get(counts, event), nanoseconds ? 1e-9 : 1);
}

static json_t *metric_cell(const struct metric_set *set, uint32_t metric,
                           const struct totals *counts, const struct total *times)
{
    const struct count count = metric_of_totals(set, &set->items[metric], counts, times);
    return html_cell(count.value, count.coverage < 1, false);
}

uint32_t html_count_columns(const struct overview *overview)
{
    uint32_t columns = 0;
    for (uint32_t e = 0; e < overview->event_count; e++)
        columns += overview->events[e].available;
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        columns += has_inputs(overview, m);
    return columns;
}

void html_count_cells(json_t *row, const struct overview *overview, const struct totals *counts,
                      const struct total *times, uint32_t most)
{
    const size_t end = json_array_size(row) + most;
    for (uint32_t e = 0; e < overview->event_count && json_array_size(row) < end; e++)
        if (overview->events[e].available)
            html_append(row, event_cell(overview, e, counts));
    for (uint32_t m = 0; m < overview->metrics.count && json_array_size(row) < end; m++)
        if (has_inputs(overview, m))
            html_append(row, metric_cell(&overview->metrics, m, counts, times));
}

/* Why some process lacks the event, or null. */
static const char *outage_of(const struct notes *notes, const char *event)
{
    for (uint32_t i = 0; i < notes->outage_count; i++)
        for (uint32_t e = 0; e < notes->outages[i].events.count; e++)
            if (strcmp(notes->outages[i].events.keys[e]->text, event) == 0)
                return notes->reasons.keys[i]->text;
    return NULL;
}

static json_t *event_total(const struct overview *overview, uint32_t index)
{
    const struct overview_event *event = &overview->events[index];
    return json_pack("{so so sb sb sb so so}", "name", html_text(event->name), "unit",
                     html_text(event->unit ? event->unit : ""), "time",
                     event->kind == QUANTITY_NANOSECONDS, "metric", false, "measured",
                     event->available, "reason",
                     html_text(outage_of(&overview->notes, event->name)), "value",
                     event_cell(overview, index, &overview->all.counts));
}

static json_t *metric_total(const struct overview *overview, uint32_t index)
{
    const struct metric_set *set = &overview->metrics;
    const struct metric *metric = &set->items[index];
    const struct span lacking = view_metric_lacking_input(overview, metric);
    SCOPED_STRING reason =
        lacking.length ? new_string("%.*s was not measured", (int)lacking.length, lacking.at)
                       : NULL;
    return json_pack("{so so sb sb sb so so}", "name", html_text(metric->key), "unit",
                     html_text(metric->unit), "time", false, "metric", true, "measured", !reason,
                     "reason", html_text(reason), "value",
                     metric_cell(set, index, &overview->all.counts, &overview->all.thread_time));
}

void html_totals(const struct report *report, const struct overview *overview)
{
    json_t *totals = json_array();
    for (uint32_t e = 0; e < overview->event_count; e++)
        html_append(totals, event_total(overview, e));
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        html_append(totals, metric_total(overview, m));
    html_put_data(report->out, "totals", totals);
}
