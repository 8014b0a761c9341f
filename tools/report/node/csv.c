#include <inttypes.h>
#include <math.h>

#include "tools/lib/memory.h"
#include "tools/report/csv.h"
#include "tools/report/node/formats.h"

static void put_blanks(FILE *out, uint32_t count)
{
    while (count--)
        fputc(',', out);
}

void node_csv_headings(FILE *out, const struct node_results *node)
{
    if (node->event_count)
        fputs("socket,", out);
    for (uint32_t e = 0; e < node->event_count; e++)
        csv_put_cell(out, node->events[e].name, ",");
    for (uint32_t m = 0; m < node->metrics.count; m++)
        csv_put_metric_heading(out, &node->metrics.items[m]);
}

void node_csv_blanks(FILE *out, const struct node_results *node)
{
    put_blanks(out, node->event_count ? 1 + node->event_count + node->metrics.count : 0);
}

static void put_figure(FILE *out, struct builder *doubts, const char *name,
                       struct node_figure figure)
{
    if (isfinite(figure.value))
        fprintf(out, "%.15g", figure.value);
    fputc(',', out);
    if (isnan(figure.value) || !(figure.may_have_wrapped || figure.total.sum.estimated))
        return;
    const char *separator = doubts->stream ? "; " : "";
    fprintf(doubts->stream ? doubts->stream : builder_start(doubts), "%s%s %s", separator, name,
            figure.may_have_wrapped ? "may have wrapped" : "estimated");
}

static void put_row(const struct report *report, struct node_row row, uint32_t skipped)
{
    enum { COLUMNS_OF_THREAD = 12 };
    FILE *out = report->out;
    const struct node_results *node = row.node;
    const struct node_scope_name *scope = &node->scopes[row.scope];
    csv_put_cell(out, report->run->name, ",");
    csv_put_cell(out, node->hosts[row.host].name, ",");
    put_blanks(out, COLUMNS_OF_THREAD);
    fprintf(out, "%s%s,", row.socket < 0 ? "host" : "socket", scope->region ? "-region" : "");
    csv_put_cell(out, scope->region, ",");
    if (scope->region)
        fprintf(out, "%s,,%" PRIu64 ",,", region_kind_name(&(struct region){.kind = scope->kind}),
                node_spans(row));
    else
        fputs(",,,,", out);
    struct builder doubts = {0};
    put_figure(out, &doubts, "time", (struct node_figure){.value = node_time(row)});
    put_blanks(out, 3 + skipped);
    fprintf(out, row.socket < 0 ? "," : "%d,", row.socket);
    for (uint32_t e = 0; e < node->event_count; e++)
        put_figure(out, &doubts, node->events[e].name, node_count(row, e));
    for (uint32_t m = 0; m < node->metrics.count; m++)
        put_figure(out, &doubts, node->metrics.items[m].key, node_metric(row, m));
    SCOPED_STRING coverage = doubts.stream ? builder_finish(&doubts) : NULL;
    csv_put_cell(out, coverage, "\r\n");
}

void node_csv_rows(const struct report *report, const struct node_results *node, uint32_t skipped)
{
    for (int32_t h = 0; h < (int32_t)node->host_count; h++)
        for (uint32_t scope = 0; scope < node->scope_count; scope++)
            for (int32_t s = NODE_EVERY; s < (int32_t)node->hosts[h].sockets; s++) {
                const struct node_row row = {node, scope, h, s};
                if (scope == NODE_WHOLE_RUN || node_spans(row))
                    put_row(report, row, skipped);
            }
}
