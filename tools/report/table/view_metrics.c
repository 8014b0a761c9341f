#include "tools/report/table/view_metrics.h"

#include <math.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"

struct span view_metric_lacking_input(const struct overview *overview, const struct metric *metric)
{
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t event = metric->group->events[counter];
        if (event < 0 || !overview->events[event].available)
            return metric_event_name(metric, counter);
    }
    return span_of(metric_lacking_variable(&overview->metrics, metric));
}

static const struct metric *shown_metric(const struct overview *overview, uint32_t index)
{
    const struct metric *metric = &overview->metrics.items[index];
    return view_metric_lacking_input(overview, metric).length ? NULL : metric;
}

bool view_has_metrics(const struct overview *overview)
{
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        if (shown_metric(overview, m))
            return true;
    return false;
}

void view_metric_columns(struct grid *grid, const struct overview *overview)
{
    for (uint32_t m = 0; m < overview->metrics.count; m++) {
        const struct metric *metric = shown_metric(overview, m);
        if (metric)
            grid_number_column(grid, *metric->unit ? metric->key : "",
                               *metric->unit ? metric->unit : metric->key);
    }
}

static struct quantity quantity_of_metric(struct count count)
{
    struct quantity result = {""};
    text_append(result.text, sizeof result.text, "%s%s%s", count.coverage < 1 ? "~" : "",
                count.value < 0 ? "-" : "", quantity_count(fabs(count.value)).text);
    return result;
}

void view_metric_cells(struct grid *grid, const struct overview *overview,
                       const struct totals *counts, const struct total *times)
{
    const struct metric_set *set = &overview->metrics;
    for (uint32_t m = 0; m < set->count; m++)
        if (shown_metric(overview, m))
            grid_put(grid,
                     quantity_of_metric(metric_of_totals(set, &set->items[m], counts, times)).text);
}

char *view_metric_list(const struct overview *overview)
{
    const struct metric_set *set = &overview->metrics;
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t m = 0; m < set->count; m++) {
        const struct metric *metric = &set->items[m];
        const struct count count =
            metric_of_totals(set, metric, &overview->all.counts, &overview->all.thread_time);
        const bool is_inverse = !strncmp(metric->unit, "1/", 2); /* "250/s", not "250 1/s" */
        if (!isnan(count.value))
            fprintf(out, "%s%s %s%s%s", ftell(out) ? ", " : "", metric->key,
                    quantity_of_metric(count).text, *metric->unit && !is_inverse ? " " : "",
                    metric->unit + is_inverse);
    }
    return builder_finish(&list);
}

/* The keys of the metrics that lack this input; for a null one, of those that are split. */
static char *keys_of(const struct overview *overview, const char *input)
{
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t m = 0; m < overview->metrics.count; m++) {
        const struct metric *metric = &overview->metrics.items[m];
        if (input ? span_is(view_metric_lacking_input(overview, metric), input) : metric->split)
            fprintf(out, "%s%s", ftell(out) ? ", " : "", metric->key);
    }
    return builder_finish(&list);
}

static void print_lacking(const struct overview *overview, FILE *out, uint32_t width)
{
    struct keyset inputs = {0};
    for (uint32_t m = 0; m < overview->metrics.count; m++) {
        const struct span lacking =
            view_metric_lacking_input(overview, &overview->metrics.items[m]);
        SCOPED_STRING input = new_string("%.*s", (int)lacking.length, lacking.at);
        if (!*input || keyset_add(&inputs, 0, input)->uses > 1)
            continue;
        SCOPED_STRING keys = keys_of(overview, input);
        display_paragraph(out, width, "  Unavailable  ", "%s: %s was not measured", keys, input);
    }
    keyset_free(&inputs);
}

void view_metric_notes(const struct overview *overview, FILE *out, struct notes_style style)
{
    SCOPED_STRING split = keys_of(overview, NULL);
    if (*split)
        display_paragraph(out, style.width, "  Estimates    ",
                          "%s: the events were counted in different sets, which took turns, so the "
                          "value holds only if the program behaves evenly.",
                          split);
    if (style.brief)
        return;
    print_lacking(overview, out, style.width);
    for (uint32_t g = 0; g < overview->metrics.group_count; g++)
        if (overview->metrics.groups[g]->problem)
            display_paragraph(out, style.width, "  Unavailable  ", "in the group %s",
                              overview->metrics.groups[g]->problem);
    if (overview->all.threads > 1 && view_has_metrics(overview))
        display_paragraph(out, style.width, "  Metrics      ",
                          "for several threads, from the summed counts and the longest thread's "
                          "time; n/a if a thread lacks an input");
}
