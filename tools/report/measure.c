#include "tools/report/measure.h"

#include <math.h>
#include <string.h>

#include "backends/event_spelling.h"
#include "tools/lib/memory.h"

static const struct count UNKNOWN = {NAN, 1};

bool measure_at(struct measure *measure, const struct overview *overview, uint32_t number)
{
    static const struct measure always[] = {
        {MEASURE_TIME, 0, "time", "", QUANTITY_SECONDS},
        {MEASURE_SELF, 0, "self", "", QUANTITY_SECONDS},
        {MEASURE_CALLS, 0, "calls", "", QUANTITY_COUNT},
    };
    if (number < COUNT_OF(always)) {
        *measure = always[number];
        return true;
    }
    number -= (uint32_t)COUNT_OF(always);
    if (number < overview->event_count) {
        const struct overview_event *event = &overview->events[number];
        *measure = (struct measure){MEASURE_EVENT, number, event->name,
                                    event->unit ? event->unit : "", event->kind};
        return true;
    }
    number -= overview->event_count;
    if (number >= overview->metrics.count)
        return false;
    const struct metric *metric = &overview->metrics.items[number];
    *measure = (struct measure){MEASURE_METRIC, number, metric->key, metric->unit, QUANTITY_COUNT};
    return true;
}

bool measure_find(struct measure *measure, const struct overview *overview, const char *name)
{
    const struct span typed = span_trim(span_of(name));
    for (uint32_t i = 0; measure_at(measure, overview, i); i++) {
        SCOPED_STRING with_unit = new_string("%s [%s]", measure->name, measure->unit);
        if (span_is(typed, measure->name) || span_is(typed, with_unit) ||
            (measure->kind == MEASURE_EVENT && spellings_equal(typed, span_of(measure->name))))
            return true;
    }
    return false;
}

char *measure_names(const struct overview *overview)
{
    struct builder list;
    FILE *out = builder_start(&list);
    struct measure measure;
    for (uint32_t i = 0; measure_at(&measure, overview, i); i++)
        fprintf(out, "%s%s", i ? ", " : "", measure.name);
    return builder_finish(&list);
}

static struct count longest(const struct total *times)
{
    return times->known && !times->unknown ? (struct count){times->max, 1} : UNKNOWN;
}

static struct count of_counts(const struct measure *measure, const struct overview *overview,
                              const struct totals *counts, const struct total *times)
{
    const struct metric_set *set = &overview->metrics;
    if (measure->kind == MEASURE_METRIC)
        return metric_of_totals(set, &set->items[measure->index], counts, times);
    const struct total total = totals_get(counts, measure->index);
    return total.unknown ? UNKNOWN : (struct count){total_sum(&total), total.sum.estimated ? 0 : 1};
}

struct count measure_of_run(const struct measure *measure, const struct overview *overview)
{
    if (measure->kind == MEASURE_TIME)
        return longest(&overview->all.time);
    if (measure->kind == MEASURE_SELF || measure->kind == MEASURE_CALLS)
        return UNKNOWN;
    return of_counts(measure, overview, &overview->all.counts, &overview->all.thread_time);
}

struct count measure_of_region(const struct measure *measure, const struct overview *overview,
                               const struct region_node *node)
{
    if (measure->kind == MEASURE_CALLS)
        return (struct count){(double)node->calls, 1};
    struct total times = measure->kind == MEASURE_SELF ? node->self_time : node->time;
    times.unknown += node->folded; /* the longest thread is hidden in a sum */
    if (measure->kind == MEASURE_TIME || measure->kind == MEASURE_SELF)
        return longest(&times);
    return of_counts(measure, overview, &node->counts, &times);
}

static bool ends_with(const char *text, const char *end)
{
    const size_t length = strlen(text), wanted = strlen(end);
    return length >= wanted && strcasecmp(text + length - wanted, end) == 0;
}

bool measure_is_rate(const struct measure *measure)
{
    return measure->kind == MEASURE_METRIC &&
           (ends_with(measure->unit, "/s") || ends_with(measure->unit, "Hz") ||
            ends_with(measure->name, "/s") || ends_with(measure->name, "IPC"));
}

struct quantity measure_text(const struct measure *measure, struct count value)
{
    struct total total = {.sum.estimated = value.coverage < 1};
    total_add(&total, fabs(value.value));
    struct quantity result = {""};
    text_append(result.text, sizeof result.text, "%s%s", value.value < 0 ? "-" : "",
                quantity_sum(total, measure->quantity).text);
    return result;
}
