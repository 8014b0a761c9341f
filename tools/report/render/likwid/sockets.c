/* Socket-wide values in LIKWID's columns. */
#include <string.h>

#include "backends/events/spelling.h"
#include "tools/lib/memory.h"
#include "tools/report/render/likwid/tables.h"

static bool is_held(const struct likwid_sockets *sockets, int32_t host, int32_t socket)
{
    for (uint32_t c = 0; c < sockets->column_count; c++) {
        const struct likwid_holder *column = &sockets->columns[c];
        if (column->holds && column->host == host &&
            (column->socket == socket || column->socket == EVERY))
            return true;
    }
    return false;
}

/* A column of unpinned threads may span the whole host. */
void likwid_sockets_add_column(struct likwid_sockets *sockets, int32_t host,
                               const struct cpuset *cpus)
{
    struct likwid_holder column = {.host = host};
    bool seen[MOST_SOCKETS] = {0};
    uint32_t unheld = 0;
    for (uint32_t cpu = 0; sockets->results.event_count && cpu < CPUSET_MAX_CPUS; cpu++) {
        if (!cpuset_has(cpus, cpu))
            continue;
        const int32_t socket =
            sockets->here.count == 1 ? 0 : socket_list_find_cpu(&sockets->here, cpu);
        if (socket < 0 || seen[socket] || is_held(sockets, host, socket))
            continue;
        seen[socket] = column.holds = true;
        if (!unheld++)
            column.socket = socket;
    }
    if (unheld > 1 && unheld == sockets->here.count)
        column.socket = EVERY;
    *APPEND(sockets->columns, sockets->column_count) = column;
}

int32_t likwid_socket_count(const struct likwid_sockets *sockets, const char *event)
{
    for (uint32_t e = 0; e < sockets->results.event_count; e++)
        if (spellings_equal(span_of(event), span_of(sockets->results.events[e].name)))
            return (int32_t)e;
    return -1;
}

/* What two groups define alike is kept only for the first. */
int32_t likwid_socket_metric(const struct likwid_sockets *sockets,
                             const struct recorded_group *group,
                             const struct group_metric *definition)
{
    int32_t found = -1;
    for (uint32_t m = 0; m < sockets->results.metrics.count; m++) {
        const struct metric *metric = &sockets->results.metrics.items[m];
        if (spans_match(metric->definition->name, definition->name) &&
            spans_match(metric->definition->unit, definition->unit) &&
            (strcmp(metric->group->name, group->name) != 0 ||
             spans_match(metric->definition->formula, definition->formula)) &&
            (found < 0 || !strcmp(metric->group->name, group->name)))
            found = (int32_t)(sockets->results.event_count + m);
    }
    return found;
}

double likwid_socket_figure(const struct likwid_sockets *sockets, uint32_t which,
                            const char *region, uint32_t column, struct keyset *notes)
{
    const struct socket_results *results = &sockets->results;
    const struct likwid_holder *holder = &sockets->columns[column];
    const struct socket_row row = {results, socket_scope_of(results, region, REGION_MARKER),
                                   holder->host, holder->socket};
    const struct value value = socket_value(row, which);
    const char *name = socket_column_name(results, which);
    if (isnan(value.number) &&
        !isnan(value_whole(
            socket_value((struct socket_row){results, row.scope, row.host, EVERY}, which))))
        keyset_add_text(notes, "%s exists only for a whole host; `perfrt run` shows it", name);
    else if (value.excuse.reason)
        keyset_add_text(notes, "%s is not available: %s; %s", name, value.excuse.reason,
                        value.excuse.remedy);
    if (value.may_have_wrapped)
        keyset_add_text(
            notes, "%s may be too low, as a counter may have wrapped between two readings", name);
    if (value.estimated && !value.partial)
        keyset_add_text(notes, "%s is an estimate; `perfrt run` says why", name);
    return value_whole(value);
}
