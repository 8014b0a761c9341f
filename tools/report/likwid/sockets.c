#include "tools/report/likwid/sockets.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "backends/event_spelling.h"
#include "tools/lib/memory.h"
#include "tools/report/node/scope.h"

void likwid_sockets_read(struct likwid_sockets *sockets, const struct report *report)
{
    node_results_read(&sockets->node, report);
    if (sockets->node.event_count)
        node_sockets_read(&sockets->here);
}

void likwid_sockets_free(struct likwid_sockets *sockets)
{
    node_results_free(&sockets->node);
    free(sockets->columns);
}

static bool is_held(const struct likwid_sockets *sockets, int32_t host, int32_t socket)
{
    for (uint32_t c = 0; c < sockets->column_count; c++) {
        const struct likwid_holder *column = &sockets->columns[c];
        if (column->holds && column->host == host &&
            (column->socket == socket || column->socket == NODE_EVERY))
            return true;
    }
    return false;
}

/* A column of unpinned threads may span the whole host. */
void likwid_sockets_add_column(struct likwid_sockets *sockets, int32_t host,
                               const struct cpuset *cpus)
{
    struct likwid_holder column = {.host = host};
    bool seen[NODE_MAX_SOCKETS] = {0};
    uint32_t unheld = 0;
    for (uint32_t cpu = 0; sockets->node.event_count && cpu < CPUSET_MAX_CPUS; cpu++) {
        if (!cpuset_has(cpus, cpu))
            continue;
        const int32_t socket =
            sockets->here.count == 1 ? 0 : node_socket_of_cpu(&sockets->here, cpu);
        if (socket < 0 || seen[socket] || is_held(sockets, host, socket))
            continue;
        seen[socket] = column.holds = true;
        if (!unheld++)
            column.socket = socket;
    }
    if (unheld > 1 && unheld == sockets->here.count)
        column.socket = NODE_EVERY;
    *APPEND(sockets->columns, sockets->column_count) = column;
}

int32_t likwid_socket_count(const struct likwid_sockets *sockets, const char *event)
{
    for (uint32_t e = 0; e < sockets->node.event_count; e++)
        if (spellings_equal(span_of(event), span_of(sockets->node.events[e].name)))
            return (int32_t)e;
    return -1;
}

/* What two groups define alike is kept only for the first. */
int32_t likwid_socket_metric(const struct likwid_sockets *sockets,
                             const struct recorded_group *group,
                             const struct group_metric *definition)
{
    int32_t found = -1;
    for (uint32_t m = 0; m < sockets->node.metrics.count; m++) {
        const struct metric *metric = &sockets->node.metrics.items[m];
        if (spans_match(metric->definition->name, definition->name) &&
            spans_match(metric->definition->unit, definition->unit) &&
            (found < 0 || !strcmp(metric->group->name, group->name)))
            found = (int32_t)m;
    }
    return found;
}

static void note(struct keyset *notes, const char *name, const char *fault)
{
    SCOPED_STRING text = new_string("%s %s", name, fault);
    keyset_add(notes, 0, text);
}

/* Beyond the last if no process has the region. */
static uint32_t scope_of(const struct node_results *node, const char *region)
{
    if (!region)
        return NODE_WHOLE_RUN;
    uint32_t scope = NODE_WHOLE_RUN + 1;
    while (scope < node->scope_count && (node->scopes[scope].kind != REGION_MARKER ||
                                         strcmp(node->scopes[scope].region, region) != 0))
        scope++;
    return scope;
}

double likwid_socket_figure(const struct likwid_sockets *sockets, bool is_metric, uint32_t which,
                            const char *region, uint32_t column, struct keyset *notes)
{
    const struct node_results *node = &sockets->node;
    const struct likwid_holder *holder = &sockets->columns[column];
    const struct node_row row = {node, scope_of(node, region), holder->host, holder->socket};
    const struct node_figure figure = (is_metric ? node_metric : node_count)(row, which);
    const char *name = is_metric ? node->metrics.items[which].key : node->events[which].name;

    if (figure.reason) {
        SCOPED_STRING fault = new_string("is not available: %s; %s", figure.reason, figure.remedy);
        note(notes, name, fault);
    } else if (is_metric && isnan(figure.value) && row.socket != NODE_EVERY &&
               !isnan(node_metric((struct node_row){node, row.scope, row.host, NODE_EVERY}, which)
                          .value)) {
        note(notes, name, "exists only for a whole host; `perfrt run` shows it");
    }
    if (figure.may_have_wrapped)
        note(notes, name, "may be too low, as a counter may have wrapped between two readings");
    if (figure.total.sum.estimated && !isnan(figure.value))
        note(notes, name, "is an estimate; `perfrt run` says why");
    return figure.value;
}
