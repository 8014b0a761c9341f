#include "tools/report/reduce/measure.h"

#include <string.h>

#include "backends/events/spelling.h"
#include "tools/lib/memory.h"

bool measure_at(struct measure *measure, const struct overview *overview, bool socket_wide,
                uint32_t number)
{
    static const struct measure always[] = {
        {MEASURE_TIME, 0, "time", "", QUANTITY_SECONDS, false},
        {MEASURE_SELF, 0, "self", "", QUANTITY_SECONDS, false},
        {MEASURE_CALLS, 0, "calls", "", QUANTITY_REAL, false},
    };
    const struct socket_results *sockets = &overview->sockets;
    if (socket_wide) {
        if (number >= socket_column_count(sockets))
            return false;
        *measure = (struct measure){number < sockets->event_count ? MEASURE_EVENT : MEASURE_METRIC,
                                    number,
                                    socket_column_name(sockets, number),
                                    socket_column_unit(sockets, number),
                                    QUANTITY_REAL,
                                    true};
        return true;
    }
    if (number < COUNT_OF(always)) {
        *measure = always[number];
        return true;
    }
    number -= (uint32_t)COUNT_OF(always);
    if (number < overview->event_count) {
        const struct overview_event *event = &overview->events[number];
        *measure = (struct measure){
            MEASURE_EVENT, number, event->name, event->unit ? event->unit : "", event->kind, false};
        return true;
    }
    number -= overview->event_count;
    if (number >= overview->metrics.count)
        return false;
    const struct metric *metric = &overview->metrics.items[number];
    *measure =
        (struct measure){MEASURE_METRIC, number, metric->key, metric->unit, QUANTITY_REAL, false};
    return true;
}

bool measure_find(struct measure *measure, const struct overview *overview, bool socket_wide,
                  const char *name)
{
    const struct span typed = span_trim(span_of(name));
    for (uint32_t i = 0; measure_at(measure, overview, socket_wide, i); i++) {
        SCOPED_STRING with_unit = new_string("%s [%s]", measure->name, measure->unit);
        if (span_is(typed, measure->name) || span_is(typed, with_unit) ||
            (measure->kind == MEASURE_EVENT && spellings_equal(typed, span_of(measure->name))))
            return true;
    }
    return false;
}

char *measure_names(const struct overview *overview, bool with_sockets)
{
    char *list = NULL;
    struct measure measure;
    for (int socket_wide = 0; socket_wide <= with_sockets; socket_wide++)
        for (uint32_t i = 0; measure_at(&measure, overview, socket_wide, i); i++)
            string_append(&list, ", ", "%s", measure.name);
    return list;
}

static struct value of_threads(const struct measure *measure, const struct overview *overview,
                               const struct call_path *path)
{
    const struct process_sums *all = &overview->all;
    const struct totals *counts = path ? &path->counts : &all->counts;
    switch (measure->kind) {
    case MEASURE_EVENT:
        return totals_get(counts, measure->index);
    case MEASURE_METRIC:
        return metric_of_totals(&overview->metrics, &overview->metrics.items[measure->index],
                                path ? call_path_finished_counts(path) : counts,
                                path ? call_path_longest(path) : process_sums_elapsed(all));
    case MEASURE_TIME:
        return path ? call_path_elapsed(path) : overview->account.time;
    case MEASURE_SELF:
        return path ? call_path_elapsed_self(path) : VALUE_UNKNOWN;
    default:
        return path ? value_at_least((double)path->calls, path->loss) : VALUE_UNKNOWN;
    }
}

struct value measure_of(const struct measure *measure, const struct overview *overview,
                        const struct call_path *path)
{
    const struct socket_results *sockets = &overview->sockets;
    const uint32_t scope = path ? socket_scope_of(sockets, path->name, path->kind) : WHOLE_RUN;
    const struct value value =
        measure->socket_wide
            ? socket_value((struct socket_row){sockets, scope, EVERY, EVERY}, measure->index)
            : of_threads(measure, overview, path);
    if (!isnan(value_whole(value)) && !value.may_have_wrapped)
        return value;
    struct excuse excuse = value.excuse;
    if (!excuse.reason && !measure->socket_wide &&
        (value.partial || measure->kind == MEASURE_METRIC))
        excuse.reason = path ? path->loss : overview->gaps.work;
    return value_unavailable(excuse);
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
