/* Counts and metrics of one socket, or summed over sockets and hosts. */
#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/node/node.h"
#include "tools/report/node/scope.h"

/* Below this share of the longest process's time, the sockets' counts lack some of its work. */
static const double WHOLE_COVER = 0.95;

static bool covers(int32_t choice, uint32_t which)
{
    return choice == NODE_EVERY || (uint32_t)choice == which;
}

static const struct node_scope *scope_of(struct node_row row, uint32_t host)
{
    static const struct node_scope none;
    const struct node_host *on = &row.node->hosts[host];
    return row.scope < on->scope_count ? &on->scopes[row.scope] : &none;
}

/* A host on which no thread entered the region has no part in it. */
static bool takes_part(struct node_row row, uint32_t host)
{
    const struct node_scope *scope = scope_of(row, host);
    return covers(row.host, host) &&
           (row.scope == NODE_WHOLE_RUN || scope->reader_count || scope->threads.parts);
}

static struct total times_of(struct node_row row)
{
    struct total times = {0};
    for (uint32_t h = 0; h < row.node->host_count; h++)
        if (takes_part(row, h))
            total_add(&times, scope_of(row, h)->spans ? scope_of(row, h)->time : NAN);
    return times;
}

double node_time(struct node_row row)
{
    const struct total times = times_of(row);
    return times.known && !times.unknown ? times.max : NAN;
}

uint64_t node_spans(struct node_row row)
{
    uint64_t most = 0;
    for (uint32_t h = 0; h < row.node->host_count; h++)
        if (covers(row.host, h) && scope_of(row, h)->spans > most)
            most = scope_of(row, h)->spans;
    return most;
}

static struct node_cell cell_of(struct node_row row, uint32_t host, uint32_t index)
{
    const struct node_scope *scope = scope_of(row, host);
    if (index < scope->cell_count && scope->cells[index].parts == scope->reader_count)
        return scope->cells[index];
    if (row.scope != NODE_WHOLE_RUN)
        return (struct node_cell){
            .value = NAN,
            .reason = "the process that reads a host's sockets finished no call of the region",
            .remedy = "mark the region in each host's first rank too"};
    return (struct node_cell){
        .value = NAN,
        .reason = "the process that reads the host's sockets was killed, or has not ended yet",
        .remedy = "under perfrt run, the values of a killed program are kept"};
}

struct node_figure node_count(struct node_row row, uint32_t event)
{
    struct node_figure figure = {0};
    bool level = false;
    for (uint32_t h = 0; h < row.node->host_count; h++) {
        const uint32_t sockets = row.node->hosts[h].sockets;
        for (uint32_t s = 0; takes_part(row, h) && (s < sockets || !s); s++) {
            if (!covers(row.socket, s))
                continue;
            const struct node_cell cell = cell_of(row, h, event * sockets + s);
            total_add(&figure.total, cell.value);
            figure.total.sum.estimated |= cell.estimated && !isnan(cell.value);
            figure.may_have_wrapped |= cell.gap && !isnan(cell.value);
            level |= cell.level;
            if (isnan(cell.value) && !figure.reason) {
                figure.reason = cell.reason;
                figure.remedy = cell.remedy;
            }
        }
    }
    if (level && figure.total.known + figure.total.unknown > 1)
        figure.total = (struct total){0};
    figure.value = figure.total.unknown ? NAN : total_sum(&figure.total);
    return figure;
}

static struct node_figure thread_count(struct node_row row, uint32_t id)
{
    struct node_figure figure = {0};
    for (uint32_t h = 0; h < row.node->host_count; h++) {
        if (!takes_part(row, h))
            continue;
        const struct node_host *host = &row.node->hosts[h];
        const struct node_scope *scope = scope_of(row, h);
        const struct total part = totals_get(&scope->threads, id);
        const bool whole_host = row.socket == NODE_EVERY || host->sockets == 1;
        total_add(&figure.total, whole_host && !part.unknown ? total_sum(&part) : NAN);
        figure.total.sum.estimated |=
            part.sum.estimated || scope->other_ranks ||
            (row.scope == NODE_WHOLE_RUN && scope->time < WHOLE_COVER * host->longest_process);
    }
    figure.value = figure.total.unknown ? NAN : total_sum(&figure.total);
    return figure;
}

static struct node_figure input_of(struct node_row row, uint32_t id)
{
    for (uint32_t e = 0; e < row.node->event_count; e++)
        if (row.node->events[e].id == id)
            return node_count(row, e);
    return thread_count(row, id);
}

struct node_figure node_metric(struct node_row row, uint32_t metric)
{
    const struct node_results *node = row.node;
    const struct metric *which = &node->metrics.items[metric];
    struct totals inputs = {new_array(node->names.count, sizeof(struct total)), node->names.count,
                            1};
    struct node_figure figure = {0};
    for (uint32_t counter = 0; metric_next_input(which, &counter); counter++) {
        const int32_t id = which->group->events[counter];
        if (id < 0)
            continue;
        const struct node_figure input = input_of(row, (uint32_t)id);
        inputs.by_event[id] = (struct total){.sum.estimated = input.total.sum.estimated};
        total_add(&inputs.by_event[id], input.value);
        figure.may_have_wrapped |= input.may_have_wrapped;
    }
    const struct total times = times_of(row);
    const struct count result = metric_of_totals(&node->metrics, which, &inputs, &times);
    free(inputs.by_event);
    figure.value = result.value;
    total_add(&figure.total, result.value);
    figure.total.sum.estimated = result.coverage < 1;
    figure.may_have_wrapped &= !isnan(result.value);
    return figure;
}

static bool is_of_sockets(const struct node_results *node, uint32_t id)
{
    for (uint32_t e = 0; e < node->event_count; e++)
        if (node->events[e].id == id)
            return true;
    return false;
}

const char *node_metric_reason(struct node_row row, uint32_t metric)
{
    const struct metric *which = &row.node->metrics.items[metric];
    for (uint32_t counter = 0; metric_next_input(which, &counter); counter++) {
        const int32_t id = which->group->events[counter];
        if (id < 0)
            return "one of its events was not counted";
        const struct node_figure input = input_of(row, (uint32_t)id);
        if (input.reason)
            return input.reason;
        if (!isnan(input.value))
            continue;
        if (is_of_sockets(row.node, (uint32_t)id))
            return "it reads a level, and those of several sockets have no sum";
        const struct node_row whole_host = {row.node, row.scope, row.host, NODE_EVERY};
        return isnan(thread_count(whole_host, (uint32_t)id).value)
                   ? "it reads threads' counts, and some of those were not measured"
                   : "it reads threads' counts, which belong to no single socket";
    }
    return "its formula has no finite result, as when it divides by 0";
}
