#include "tools/monitor/monitor.h"

#include <math.h>

#include "base/system/clock.h"
#include "base/system/memory.h"
#include "groups/likwid.h"
#include "groups/selection.h"

int32_t columns_find(const struct columns *columns, struct span name)
{
    const struct event_list *const list = &columns->plan.list;
    for (uint32_t i = 0; i < columns->metric_count; i++)
        if (span_is(name, columns->metrics[i].name))
            return (int32_t)(list->count + i);
    return events_find(list, name);
}

static uint64_t inputs_of(const struct metric_column *metric)
{
    uint64_t events = 0;
    for (uint32_t counter = 0; counter_bits_next(&metric->definition->inputs, &counter);
         counter++) {
        const int32_t event = metric->group->events[counter];
        events |= UINT64_C(1) << (event < 0 ? EVENTS_MAX : event);
    }
    return events;
}

/* Many groups have the same CPI. */
static bool is_repeated(const struct columns *columns, const struct metric_column *metric)
{
    const struct group_metric *const new = metric->definition;
    for (uint32_t i = 0; i < columns->metric_count; i++) {
        const struct group_metric *const old = columns->metrics[i].definition;
        if (spans_match(old->name, new->name) && spans_match(old->unit, new->unit) &&
            spans_match(old->formula, new->formula) &&
            inputs_of(&columns->metrics[i]) == inputs_of(metric))
            return true;
    }
    return false;
}

static const char *unique_name(const struct columns *columns, const char *group,
                               const struct group_metric *definition)
{
    char name[512];
    uint32_t attempt = 0;
    do {
        name[0] = '\0';
        if (attempt)
            text_append(name, sizeof name, "%.200s: ", group);
        text_append(name, sizeof name, "%.*s", SPAN_ARGS(definition->name));
        if (attempt++ > 1)
            text_append(name, sizeof name, " (%u)", attempt - 1);
    } while (columns_find(columns, span_of(name)) >= 0);
    return memory_keep_text(span_of(name));
}

static bool add_group(struct columns *columns, const struct selected_group *selected,
                      struct problem *problem)
{
    struct bound_group *const group = memory_keep(sizeof *group);
    if (!group || !group_parse(&group->parsed, selected->name, selected->text, problem))
        return false;
    for (uint32_t i = 0; i < group->parsed.counter_count; i++) {
        char buffer[OPTIONS_EVENT_SIZE];
        struct span event;
        group->events[i] = counter_with_options(&group->parsed.counters[i], buffer, &event)
                               ? events_find(&columns->plan.list, event)
                               : -1;
    }
    for (uint32_t i = 0; i < group->parsed.metric_count; i++) {
        struct metric_column metric = {.group = group, .definition = &group->parsed.metrics[i]};
        if (is_repeated(columns, &metric))
            continue;
        metric.name = unique_name(columns, selected->name, metric.definition);
        metric.unit = memory_keep_text(metric.definition->unit);
        if (!metric.name || !metric.unit)
            return false;
        columns->metrics[columns->metric_count++] = metric;
    }
    return true;
}

static double nominal_cycle_seconds(void)
{
    static double seconds;
    if (seconds == 0) {
        ticks_start();
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
        seconds = ticks_are_nominal_cycles() ? 1 / ticks_per_second() : NAN;
    }
    return seconds;
}

static const char *unless_blank(const char *text)
{
    return span_trim(span_of(text)).length ? text : NULL;
}

bool columns_read(struct columns *columns, const char *groups, const char *events,
                  struct problem *problem)
{
    struct selection selection;
    struct event_list *const list = &columns->plan.list;
    if (!selection_of(&selection, unless_blank(groups), unless_blank(events), problem) ||
        !events_parse(list, selection.events, problem))
        return false;
    for (uint32_t i = 0; i < list->count; i++)
        columns->of_sockets |= (uint64_t)(list->events[i].source == SOURCE_SOCKET) << i;
    columns->left_out = selection.warning;
    columns->sockets = selection.sockets ? (double)selection.sockets : NAN;
    columns->numa_domains = selection.numa_domains ? (double)selection.numa_domains : NAN;
    columns->inverse_clock = selection.needs_clock ? nominal_cycle_seconds() : NAN;

    problem_set(problem, "there is no memory for the metrics");
    columns->metrics =
        memory_keep((size_t)selection.group_count * GROUP_MAX_METRICS * sizeof *columns->metrics);
    for (uint32_t i = 0; columns->metrics && i < selection.group_count; i++)
        if (!add_group(columns, &selection.groups[i], problem))
            return false;
    return columns->metrics;
}
