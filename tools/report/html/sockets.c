/* Socket-wide values, for the whole run and for regions. */
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/html/data.h"
#include "tools/report/html/sections.h"
#include "tools/report/node/sheet.h"

enum { MOST_HOSTS = 256, MOST_REGIONS = 200 };

struct shown {
    uint32_t *columns, count;
    struct keyset reasons; /* rows give their positions */
};

/* Metrics come first, as they are what people look for. */
static json_t *choose_columns(const struct node_sheet *sheet, struct shown *shown)
{
    const struct node_results *node = sheet->node;
    json_t *list = json_array();
    for (uint32_t i = 0; i < node_column_count(node); i++) {
        const uint32_t column = (i + node->event_count) % node_column_count(node);
        if (!node_sheet_has_value(sheet, column))
            continue;
        *APPEND(shown->columns, shown->count) = column;
        html_append(list, json_pack("{so so}", "name", html_text(node_column_name(node, column)),
                                    "unit", html_text(node_column_unit(node, column))));
    }
    return list;
}

static json_t *row_data(struct node_row row, struct shown *shown)
{
    const struct node_results *node = row.node;
    json_t *cells = json_array(), *whys = json_array();
    for (uint32_t i = 0; i < shown->count; i++) {
        const uint32_t column = shown->columns[i];
        const struct node_figure figure = node_figure_at(row, column);
        const char *reason = column >= node->event_count && !figure.total.known
                                 ? node_metric_reason(row, column - node->event_count)
                                 : figure.reason;
        html_append(cells, html_socket_sum(figure.total, figure.may_have_wrapped));
        html_append(whys, json_integer(keyset_add(&shown->reasons, 0, reason ? reason : "")->id));
    }
    return json_pack(
        "{so so so sb so so so so}", "region", html_text(node->scopes[row.scope].region), "host",
        html_text(row.host < 0 ? NULL : node->hosts[row.host].name), "socket",
        row.socket < 0 ? json_null() : json_integer(row.socket), "part",
        row.host >= 0 && (node->host_count > 1 || (row.socket >= 0 && node->hosts[0].sockets > 1)),
        "spans", row.scope == NODE_WHOLE_RUN ? json_false() : html_number((double)node_spans(row)),
        "time", html_number(node_time(row)), "cells", cells, "whys", whys);
}

static void add_outage(void *list, const char *events, const char *reason, const char *remedy)
{
    html_append(list, json_pack("{so so so}", "events", html_text(events), "reason",
                                html_text(reason), "remedy", html_text(remedy)));
}

void html_sockets(const struct report *report, const struct node_results *node)
{
    if (!node->event_count)
        return;
    struct node_sheet sheet = {.node = node};
    struct shown shown = {0};
    node_sheet_fill(&sheet, (struct node_sheet_limits){MOST_HOSTS, MOST_REGIONS, report->all});

    json_t *columns = choose_columns(&sheet, &shown);
    json_t *rows = json_array(), *reasons = json_array(), *outages = json_array();
    for (uint32_t r = 0; shown.count && r < sheet.row_count; r++)
        html_append(rows, row_data(sheet.rows[r], &shown));
    for (uint32_t i = 0; i < shown.reasons.count; i++)
        html_append(reasons, html_text(shown.reasons.keys[i]->text));
    node_sheet_each_reason(&sheet, add_outage, outages);
    html_put_data(report->out, "sockets",
                  json_pack("{so so so so sb sI}", "columns", columns, "rows", rows, "reasons",
                            reasons, "outages", outages, "leftOut", sheet.rows_left_out, "unread",
                            (json_int_t)node_unread_regions(node)));
    keyset_free(&shown.reasons);
    free(shown.columns);
    free(sheet.rows);
}
