/* Counts and metrics of one socket, or summed over sockets and hosts. */
#include "tools/report/reduce/sockets.h"

/* Below this share of the longest process's time, the sockets' counts lack some of its work. */
static const double WHOLE_COVER = 0.95;

static bool covers(int32_t choice, uint32_t which)
{
    return choice == EVERY || (uint32_t)choice == which;
}

static const struct socket_scope *scope_of(struct socket_row row, uint32_t host)
{
    static const struct socket_scope none;
    const struct socket_host *on = &row.results->hosts[host];
    return row.scope < on->scope_count ? &on->scopes[row.scope] : &none;
}

/* A host on which no thread entered the region has no part in it. */
static bool takes_part(struct socket_row row, uint32_t host)
{
    const struct socket_scope *scope = scope_of(row, host);
    return covers(row.host, host) &&
           (row.scope == WHOLE_RUN || scope->reader_count || scope->threads.parts);
}

double socket_time(struct socket_row row)
{
    struct total times = {0};
    for (uint32_t h = 0; h < row.results->host_count; h++)
        if (takes_part(row, h))
            total_add(&times, scope_of(row, h)->spans ? scope_of(row, h)->time : NAN);
    return total_max(&times);
}

uint64_t socket_spans(struct socket_row row)
{
    uint64_t most = 0;
    for (uint32_t h = 0; h < row.results->host_count; h++)
        if (covers(row.host, h) && scope_of(row, h)->spans > most)
            most = scope_of(row, h)->spans;
    return most;
}

static struct value cell_of(struct socket_row row, uint32_t host, uint32_t index)
{
    static const struct excuse not_finished = {
        "the process that reads a host's sockets finished no call of the region",
        "mark the region in each host's first rank too"};
    static const struct excuse not_ended = {
        "the process that reads the host's sockets was killed, or has not ended yet",
        "under perfrt run, the values of a killed program are kept"};
    const struct socket_scope *scope = scope_of(row, host);
    if (index < scope->cell_count && scope->cells[index].readers == scope->reader_count)
        return scope->cells[index].value;
    return value_unavailable(row.scope == WHOLE_RUN ? not_ended : not_finished);
}

static struct value socket_count(struct socket_row row, uint32_t event)
{
    struct total total = {0};
    for (uint32_t h = 0; h < row.results->host_count; h++) {
        const uint32_t sockets = row.results->hosts[h].sockets;
        for (uint32_t s = 0; takes_part(row, h) && (s < sockets || !s); s++)
            if (covers(row.socket, s))
                total_add_value(&total, cell_of(row, h, event * sockets + s));
    }
    if (row.results->events[event].level && total.known + total.unknown > 1)
        return (struct value){.number = NAN, .meaningless = true, .excuse = total.sum.excuse};
    return total_value(&total);
}

static struct value thread_count(struct socket_row row, uint32_t id)
{
    struct total total = {0};
    for (uint32_t h = 0; h < row.results->host_count; h++) {
        const struct socket_host *host = &row.results->hosts[h];
        const struct socket_scope *scope = scope_of(row, h);
        struct value part = totals_get(&scope->threads, id);
        part.estimated |= scope->other_ranks || (row.scope == WHOLE_RUN &&
                                                 scope->time < WHOLE_COVER * host->longest_process);
        if (takes_part(row, h))
            total_add_value(&total,
                            row.socket == EVERY || host->sockets == 1 ? part : VALUE_UNKNOWN);
    }
    return total_value(&total);
}

/* -1 for an event of threads. */
static int32_t column_of(const struct socket_results *results, int32_t id)
{
    for (uint32_t e = 0; e < results->event_count; e++)
        if ((int32_t)results->events[e].id == id)
            return (int32_t)e;
    return -1;
}

static struct value input_of(struct socket_row row, int32_t id)
{
    const int32_t column = column_of(row.results, id);
    return column < 0 ? thread_count(row, (uint32_t)id) : socket_count(row, (uint32_t)column);
}

/* Null for an event's column. */
static const struct metric *metric_in(const struct socket_results *results, uint32_t column)
{
    return column < results->event_count ? NULL
                                         : &results->metrics.items[column - results->event_count];
}

uint32_t socket_column_count(const struct socket_results *results)
{
    return results->event_count + results->metrics.count;
}

const char *socket_column_name(const struct socket_results *results, uint32_t column)
{
    const struct metric *metric = metric_in(results, column);
    return metric ? metric->key : results->events[column].name;
}

const char *socket_column_unit(const struct socket_results *results, uint32_t column)
{
    const struct metric *metric = metric_in(results, column);
    const char *unit = metric ? metric->unit : results->events[column].unit;
    return unit ? unit : "";
}

struct value socket_value(struct socket_row row, uint32_t column)
{
    const struct metric *metric = metric_in(row.results, column);
    if (!metric)
        return socket_count(row, column);
    struct value inputs[GROUP_MAX_COUNTERS];
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        inputs[counter] = input_of(row, metric->group->events[counter]);
    struct value value = metric_of_inputs(&row.results->metrics, metric, inputs, socket_time(row));
    if (!isnan(value.number))
        return value;
    value.excuse = (struct excuse){socket_metric_reason(row, column),
                                   "`perfrt groups` shows the metric's events and formula"};
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++)
        if (inputs[counter].excuse.reason == value.excuse.reason)
            value.excuse = inputs[counter].excuse;
    return value;
}

const char *socket_metric_reason(struct socket_row row, uint32_t column)
{
    const struct metric *metric = metric_in(row.results, column);
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const int32_t id = metric->group->events[counter];
        const char *const why = metric_why_left_out(metric, counter);
        if (id < 0)
            return why ? why : "one of its events was not counted";
        const struct value input = input_of(row, id);
        if (input.excuse.reason)
            return input.excuse.reason;
        if (!isnan(value_whole(input)))
            continue;
        if (column_of(row.results, id) >= 0)
            return "it reads a level, and those of several sockets have no sum";
        row.socket = EVERY;
        return isnan(value_whole(thread_count(row, (uint32_t)id)))
                   ? "it reads threads' counts, and some of those were not measured"
                   : "it reads threads' counts, which belong to no single socket";
    }
    if (metric_lacking_variable(&row.results->metrics, metric))
        return "it reads num_sockets, num_numadomains or inverseClock, which was not measured";
    return "its formula has no finite result, as when it divides by 0";
}
