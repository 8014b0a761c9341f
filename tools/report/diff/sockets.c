#include "tools/report/diff/sockets.h"

#include <math.h>
#include <string.h>

#include "backends/event_spelling.h"
#include "tools/lib/memory.h"
#include "tools/report/node/sheet.h"

bool socket_measure_at(struct measure *measure, const struct node_results *node, uint32_t column)
{
    if (column >= node_column_count(node))
        return false;
    *measure = (struct measure){column < node->event_count ? MEASURE_EVENT : MEASURE_METRIC, column,
                                node_column_name(node, column), node_column_unit(node, column),
                                QUANTITY_COUNT};
    return true;
}

bool socket_measure_find(struct measure *measure, const struct node_results *node, const char *name)
{
    const struct span typed = span_trim(span_of(name));
    for (uint32_t column = 0; socket_measure_at(measure, node, column); column++) {
        SCOPED_STRING with_unit = new_string("%s [%s]", measure->name, measure->unit);
        if (span_is(typed, measure->name) || span_is(typed, with_unit) ||
            (measure->kind == MEASURE_EVENT && spellings_equal(typed, span_of(measure->name))))
            return true;
    }
    return false;
}

static bool is_scope_of(const struct node_scope_name *scope, const struct region_node *region)
{
    if (!region || !scope->region)
        return !region && !scope->region;
    return scope->kind == region->kind && !strcmp(scope->region, region->name);
}

struct count socket_measure_of(const struct measure *measure, const struct node_results *node,
                               const struct region_node *region)
{
    for (uint32_t scope = 0; scope < node->scope_count; scope++) {
        if (!is_scope_of(&node->scopes[scope], region))
            continue;
        const struct node_figure figure =
            node_figure_at((struct node_row){node, scope, NODE_EVERY, NODE_EVERY}, measure->index);
        if (!figure.may_have_wrapped)
            return (struct count){figure.value, figure.total.sum.estimated ? 0 : 1};
    }
    return (struct count){NAN, 1};
}
