/* What a monitor tells of its columns and places, and their values. */
#include <errno.h>
#include <math.h>

#include "groups/formula.h"
#include "tools/monitor/monitor.h"

static const struct excuse of_socket = {"it belongs to a socket, not to a CPU",
                                        "take it by socket or in total"};
static const struct excuse of_process = {"it is counted for the process, wherever that runs",
                                         "take it in total"};
static const struct excuse has_no_sum = {"it is a level, and those of several sockets have no sum",
                                         "take it by socket"};
static const struct excuse not_read = {"the monitor has not been read yet",
                                       "call perfrt_monitor_read()"};
static const struct excuse no_result = {"its formula has no finite result, as when it divides by 0",
                                        "see the counts, and the formula in `perfrt groups NAME`"};

struct query {
    const struct perfrt_monitor *monitor;
    perfrt_monitor_level_t level;
    uint32_t place;
    perfrt_monitor_span_t span;
};

static uint32_t event_count(const struct perfrt_monitor *monitor)
{
    return monitor->columns.plan.list.count;
}

static const struct metric_column *metric_at(const struct perfrt_monitor *monitor, int column)
{
    const uint32_t events = event_count(monitor);
    return (uint32_t)column < events ? NULL : &monitor->columns.metrics[(uint32_t)column - events];
}

static bool belongs_to_socket(const struct perfrt_monitor *monitor, uint32_t event)
{
    return monitor->columns.of_sockets >> event & 1;
}

static const struct reading *start_of(const struct perfrt_monitor *monitor,
                                      perfrt_monitor_span_t span)
{
    return span == PERFRT_MONITOR_INTERVAL ? &monitor->previous : &monitor->first;
}

static struct value sum_of_sockets(const struct query *query, uint32_t event)
{
    const struct perfrt_monitor *const monitor = query->monitor;
    if (query->level == PERFRT_MONITOR_CPU)
        return value_unavailable(of_socket);
    struct value sum = value_of(0);
    for (size_t place = 0; place < monitor->places.socket_count; place++) {
        if (query->level == PERFRT_MONITOR_SOCKET && place != query->place)
            continue;
        const size_t at = place * event_count(monitor) + event;
        const struct tally *const last = &monitor->last.of_sockets[at];
        value_add(&sum, value_between(&start_of(monitor, query->span)->of_sockets[at], last));
        if (query->level == PERFRT_MONITOR_TOTAL && place && last->kind == TALLY_LEVEL &&
            !isnan(sum.number))
            return value_unavailable(has_no_sum);
    }
    return sum;
}

static struct value sum_of_units(const struct query *query, uint32_t event)
{
    const struct perfrt_monitor *const monitor = query->monitor;
    const struct places *const places = &monitor->places;
    if (places->pid && query->level != PERFRT_MONITOR_TOTAL)
        return value_unavailable(of_process);
    const bool one = query->level == PERFRT_MONITOR_CPU;
    const size_t end = one ? query->place + 1 : monitor->sources.unit_count;
    struct value sum = value_of(0);
    for (size_t unit = one ? query->place : 0; unit < end; unit++) {
        const size_t at = unit * event_count(monitor) + event;
        if (query->level != PERFRT_MONITOR_SOCKET ||
            places->cpus[unit].socket == places->sockets[query->place])
            value_add(&sum, value_between(&start_of(monitor, query->span)->of_units[at],
                                          &monitor->last.of_units[at]));
    }
    return sum;
}

static struct value event_value(const struct query *query, uint32_t event)
{
    return (belongs_to_socket(query->monitor, event) ? sum_of_sockets : sum_of_units)(query, event);
}

static struct value metric_value(const struct query *query, const struct metric_column *metric)
{
    const struct columns *const columns = &query->monitor->columns;
    struct formula_inputs inputs = {.time = perfrt_monitor_seconds(query->monitor, query->span),
                                    .inverse_clock = columns->inverse_clock,
                                    .sockets = columns->sockets,
                                    .numa_domains = columns->numa_domains};
    struct value value = value_of(0);
    for (uint32_t counter = 0; counter_bits_next(&metric->definition->inputs, &counter);
         counter++) {
        const int32_t event = metric->group->events[counter];
        const struct value input =
            event >= 0 ? event_value(query, (uint32_t)event)
                       : value_unavailable((struct excuse){
                             columns->left_out ? columns->left_out : "an input is not counted",
                             "change the group"});
        inputs.counts[counter] = input.number;
        value_limit(&value, input);
    }
    if (isnan(value.number))
        return value;
    /* An input that is too low can move the result either way. */
    if (value.partial)
        value_limit(&value, (struct value){.estimated = true, .coverage = 1});
    value.partial = false;
    value.number = formula_evaluate(&metric->group->parsed, metric->definition->formula, &inputs);
    return isnan(value.number) ? value_unavailable(no_result) : value;
}

int perfrt_monitor_event_count(const perfrt_monitor_t *monitor)
{
    return monitor ? (int)event_count(monitor) : monitor_fail(EINVAL, "the monitor is null");
}

int perfrt_monitor_column_count(const perfrt_monitor_t *monitor)
{
    return perfrt_monitor_event_count(monitor) + (monitor ? (int)monitor->columns.metric_count : 0);
}

static int check_column(const perfrt_monitor_t *monitor, int column)
{
    const int count = perfrt_monitor_column_count(monitor);
    if (count >= 0 && (column < 0 || column >= count))
        return monitor_fail(EINVAL, "there is no column %d; the monitor has %d", column, count);
    return count < 0 ? count : 0;
}

int perfrt_monitor_find(const perfrt_monitor_t *monitor, const char *name)
{
    if (!monitor || !name)
        return monitor_fail(EINVAL, "the monitor or the name is null");
    const int32_t column = columns_find(&monitor->columns, span_trim(span_of(name)));
    return column >= 0 ? column
                       : monitor_fail(ENOENT, "the monitor has no event or metric '%.200s'", name);
}

const char *perfrt_monitor_name(const perfrt_monitor_t *monitor, int column)
{
    if (check_column(monitor, column) < 0)
        return NULL;
    const struct metric_column *const metric = metric_at(monitor, column);
    return metric ? metric->name : monitor->columns.plan.list.events[column].name;
}

const char *perfrt_monitor_unit(const perfrt_monitor_t *monitor, int column)
{
    if (check_column(monitor, column) < 0)
        return NULL;
    const struct metric_column *const metric = metric_at(monitor, column);
    const char *const unit = metric ? metric->unit : monitor->columns.plan.list.events[column].unit;
    return unit ? unit : "";
}

static int finest_level_of_event(const perfrt_monitor_t *monitor, uint32_t event)
{
    if (belongs_to_socket(monitor, event))
        return PERFRT_MONITOR_SOCKET;
    return monitor->places.pid ? PERFRT_MONITOR_TOTAL : PERFRT_MONITOR_CPU;
}

int perfrt_monitor_finest_level(const perfrt_monitor_t *monitor, int column)
{
    if (check_column(monitor, column) < 0)
        return -EINVAL;
    const struct metric_column *const metric = metric_at(monitor, column);
    if (!metric)
        return finest_level_of_event(monitor, (uint32_t)column);
    int finest = PERFRT_MONITOR_CPU;
    for (uint32_t counter = 0; counter_bits_next(&metric->definition->inputs, &counter);
         counter++) {
        const int32_t event = metric->group->events[counter];
        if (event >= 0 && finest_level_of_event(monitor, (uint32_t)event) > finest)
            finest = finest_level_of_event(monitor, (uint32_t)event);
    }
    return finest;
}

int perfrt_monitor_place_count(const perfrt_monitor_t *monitor, perfrt_monitor_level_t level)
{
    if (!monitor || (uint32_t)level > PERFRT_MONITOR_TOTAL)
        return monitor_fail(EINVAL, "the monitor is null, or the level is none of the three");
    if (level == PERFRT_MONITOR_TOTAL)
        return 1;
    return (int)(level == PERFRT_MONITOR_CPU ? monitor->places.cpu_count
                                             : monitor->places.socket_count);
}

int perfrt_monitor_place_number(const perfrt_monitor_t *monitor, perfrt_monitor_level_t level,
                                int place)
{
    const int count = perfrt_monitor_place_count(monitor, level);
    if (count < 0)
        return count;
    if (place < 0 || place >= count)
        return monitor_fail(EINVAL, "there is no place %d; this level has %d", place, count);
    if (level == PERFRT_MONITOR_TOTAL)
        return 0;
    return (int)(level == PERFRT_MONITOR_CPU ? monitor->places.cpus[place].number
                                             : monitor->places.sockets[place]);
}

double perfrt_monitor_seconds(const perfrt_monitor_t *monitor, perfrt_monitor_span_t span)
{
    if (monitor && (uint32_t)span <= PERFRT_MONITOR_SINCE_START)
        return (double)(monitor->last.at_ns - start_of(monitor, span)->at_ns) / 1e9;
    monitor_fail(EINVAL, "the monitor is null, or the span is neither of the two");
    return NAN;
}

/* Returns the quality, or a negative errno with a value that is unavailable. */
static int answer(const struct query *query, int column, struct value *value)
{
    const struct perfrt_monitor *const monitor = query->monitor;
    *value = value_unavailable((struct excuse){0});
    if (check_column(monitor, column) < 0 ||
        perfrt_monitor_place_number(monitor, query->level, (int)query->place) < 0 ||
        isnan(perfrt_monitor_seconds(monitor, query->span)))
        return -EINVAL;
    const struct metric_column *const metric = metric_at(monitor, column);
    *value = metric ? metric_value(query, metric) : event_value(query, (uint32_t)column);
    /* A lasting reason is worth telling before the first read too. */
    if (monitor->last.at_ns == monitor->first.at_ns &&
        (!isnan(value->number) || value->excuse.reason == no_result.reason))
        *value = value_unavailable(not_read);
    if (isnan(value->number))
        return PERFRT_MONITOR_UNAVAILABLE;
    return value->partial     ? PERFRT_MONITOR_AT_LEAST
           : value->estimated ? PERFRT_MONITOR_ESTIMATED
                              : PERFRT_MONITOR_MEASURED;
}

int perfrt_monitor_get(const perfrt_monitor_t *monitor, int column, perfrt_monitor_level_t level,
                       int place, perfrt_monitor_span_t span, double *value, double *coverage)
{
    struct value found;
    const int result =
        answer(&(struct query){monitor, level, (uint32_t)place, span}, column, &found);
    if (value)
        *value = found.number;
    if (coverage)
        *coverage = found.estimated ? found.coverage : !isnan(found.number);
    return result;
}

int perfrt_monitor_explain(const perfrt_monitor_t *monitor, int column,
                           perfrt_monitor_level_t level, int place, perfrt_monitor_span_t span,
                           const char **reason, const char **remedy)
{
    struct value found;
    const int result =
        answer(&(struct query){monitor, level, (uint32_t)place, span}, column, &found);
    if (reason)
        *reason = found.excuse.reason;
    if (remedy)
        *remedy = found.excuse.remedy;
    return result;
}
