#include "tools/report/node/sheet.h"

#include <string.h>

#include "tools/lib/memory.h"

uint32_t node_column_count(const struct node_results *node)
{
    return node->event_count + node->metrics.count;
}

const char *node_column_name(const struct node_results *node, uint32_t column)
{
    return column < node->event_count ? node->events[column].name
                                      : node->metrics.items[column - node->event_count].key;
}

const char *node_column_unit(const struct node_results *node, uint32_t column)
{
    const char *unit = column < node->event_count
                           ? node->events[column].unit
                           : node->metrics.items[column - node->event_count].unit;
    return unit ? unit : "";
}

struct node_figure node_figure_at(struct node_row row, uint32_t column)
{
    const uint32_t events = row.node->event_count;
    return column < events ? node_count(row, column) : node_metric(row, column - events);
}

void node_sheet_add_row(struct node_sheet *sheet, uint32_t scope, int32_t host, int32_t socket)
{
    const struct node_row row = {sheet->node, scope, host, socket};
    if (scope == NODE_WHOLE_RUN || node_spans(row))
        *APPEND(sheet->rows, sheet->row_count) = row;
}

static void add_rows(struct node_sheet *sheet, uint32_t scope, struct node_sheet_limits limits)
{
    const struct node_results *node = sheet->node;
    const bool detailed = limits.all || node->host_count == 1;
    const uint32_t hosts = detailed ? node->host_count : scope == NODE_WHOLE_RUN ? limits.hosts : 0;
    for (int32_t h = 0; h < (int32_t)node->host_count && h < (int32_t)hosts; h++) {
        for (int32_t s = 0; detailed && s < (int32_t)node->hosts[h].sockets; s++)
            node_sheet_add_row(sheet, scope, h, s);
        if (!detailed || node->hosts[h].sockets != 1)
            node_sheet_add_row(sheet, scope, h, NODE_EVERY);
    }
    if (node->host_count > 1)
        node_sheet_add_row(sheet, scope, NODE_EVERY, NODE_EVERY);
    sheet->rows_left_out |= !detailed;
}

static bool is_among_longest(const struct node_results *node, uint32_t scope, uint32_t most)
{
    uint32_t longer = 0;
    for (uint32_t s = NODE_WHOLE_RUN + 1; s < node->scope_count && longer < most; s++)
        longer += node->scopes[s].longest > node->scopes[scope].longest;
    return longer < most;
}

void node_sheet_fill(struct node_sheet *sheet, struct node_sheet_limits limits)
{
    for (uint32_t scope = 0; scope < sheet->node->scope_count; scope++)
        if (scope == NODE_WHOLE_RUN || limits.all ||
            is_among_longest(sheet->node, scope, limits.regions))
            add_rows(sheet, scope, limits);
        else
            sheet->rows_left_out = true;
}

bool node_sheet_has_value(const struct node_sheet *sheet, uint32_t column)
{
    for (uint32_t r = 0; r < sheet->row_count; r++)
        if (node_figure_at(sheet->rows[r], column).total.known)
            return true;
    return false;
}

static bool has_reason(const struct node_sheet *sheet, uint32_t event, const char *reason)
{
    for (uint32_t r = 0; r < sheet->row_count; r++) {
        const char *own = node_count(sheet->rows[r], event).reason;
        if (own && !strcmp(own, reason))
            return true;
    }
    return false;
}

static char *events_with_reason(const struct node_sheet *sheet, const char *reason)
{
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t e = 0; e < sheet->node->event_count; e++)
        if (has_reason(sheet, e, reason))
            fprintf(out, "%s%s%s", ftell(out) ? ", " : "", sheet->node->events[e].name,
                    node_sheet_has_value(sheet, e) ? " (in part)" : "");
    return builder_finish(&list);
}

void node_sheet_each_reason(const struct node_sheet *sheet,
                            void (*tell)(void *context, const char *events, const char *reason,
                                         const char *remedy),
                            void *context)
{
    struct keyset reasons = {0};
    for (uint32_t r = 0; r < sheet->row_count; r++)
        for (uint32_t e = 0; e < sheet->node->event_count; e++) {
            const struct node_figure figure = node_count(sheet->rows[r], e);
            if (!figure.reason || keyset_add(&reasons, 0, figure.reason)->uses > 1)
                continue;
            SCOPED_STRING events = events_with_reason(sheet, figure.reason);
            tell(context, events, figure.reason, figure.remedy);
        }
    keyset_free(&reasons);
}

uint32_t node_unread_regions(const struct node_results *node)
{
    uint32_t unread = 0;
    for (uint32_t s = NODE_WHOLE_RUN + 1; s < node->scope_count; s++)
        unread += !node_spans((struct node_row){node, s, NODE_EVERY, NODE_EVERY});
    return unread;
}
