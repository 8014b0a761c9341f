/* Socket-wide values in the table and in the summary. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/grid.h"
#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/report/node/formats.h"
#include "tools/report/node/sheet.h"

enum { MOST_HOSTS = 8, MOST_REGIONS = 12 };

struct view {
    const struct report *report;
    struct node_results node;
    struct node_sheet sheet;
    uint32_t columns;
    bool with_remedies, wrapped, estimated;
};

static struct quantity figure_text(struct view *view, struct node_figure figure)
{
    struct quantity result = {""};
    const bool negative = figure.total.sum.number < 0;
    figure.total.sum.number = fabs(figure.total.sum.number);
    if (figure.total.known || figure.total.unknown)
        text_append(result.text, sizeof result.text, "%s%s%s", figure.may_have_wrapped ? "!" : "",
                    negative ? "-" : "", quantity_sum(figure.total, QUANTITY_COUNT).text);
    view->wrapped |= figure.may_have_wrapped;
    view->estimated |= figure.total.sum.estimated;
    return result;
}

static void put_row_keys(struct grid *grid, struct node_row row)
{
    const struct node_results *node = row.node;
    grid_put(grid, row.scope == NODE_WHOLE_RUN ? "(whole run)" : node->scopes[row.scope].region);
    grid_put(grid, node->host_count == 1 ? NULL
                   : row.host < 0        ? "all"
                                         : node->hosts[row.host].name);
    if (row.socket < 0)
        grid_put(grid, "all");
    else
        grid_format(grid, "%d", row.socket);
    grid_put(grid, quantity_time(node_time(row)).text);
}

static void print_grid(struct view *view)
{
    struct grid grid = {.keys = 3};
    uint32_t *shown = NULL, count = 0;
    for (uint32_t c = 0; c < view->columns; c++)
        if (node_sheet_has_value(&view->sheet, c))
            *APPEND(shown, count) = c;
    grid_text_column(&grid, "Region", 16);
    grid_text_column(&grid, "Host", 8);
    grid_number_column(&grid, "", "Socket");
    grid_number_column(&grid, "", "Time");
    for (uint32_t i = 0; i < count; i++) {
        const char *name = node_column_name(&view->node, shown[i]),
                   *unit = node_column_unit(&view->node, shown[i]);
        grid_number_column(&grid, *unit ? name : "", *unit ? unit : name);
    }
    for (uint32_t r = 0; r < view->sheet.row_count; r++) {
        put_row_keys(&grid, view->sheet.rows[r]);
        for (uint32_t i = 0; i < count; i++)
            grid_put(&grid, figure_text(view, node_figure_at(view->sheet.rows[r], shown[i])).text);
    }
    grid_finish(&grid, view->report->out, view->report->width,
                "Socket-wide: all that ran on a socket, other programs too");
    free(shown);
}

#define NOTE(label, ...)                                                                           \
    display_paragraph(view->report->out, view->report->width, "  " label, __VA_ARGS__)

static void print_reason(void *context, const char *events, const char *reason, const char *remedy)
{
    const struct view *view = context;
    NOTE("Unavailable  ", "%s: %s", events, reason);
    if (view->with_remedies)
        NOTE("             ", "Remedy: %s", remedy);
}

static void print_notes(struct view *view)
{
    node_sheet_each_reason(&view->sheet, print_reason, view);
    if (view->wrapped)
        NOTE("Wraps        ", "! marks values from readings so far apart that a counter may have "
                              "wrapped unseen; counts can be too low. `perfrt run` polls them.");
    if (view->estimated)
        NOTE("Estimates    ",
             "~ marks socket-wide values whose events took turns on the counters, "
             "or that take in threads whose work only roughly matches the reading.");
}

static void mention_unread_regions(const struct view *view)
{
    const uint32_t unread = node_unread_regions(&view->node);
    if (unread)
        NOTE("Unavailable  ", "%s that a host's reading process, or first rank, never finished",
             quantity_of(unread, "region", "regions").text);
}

static bool open_view(struct view *view, const struct report *report)
{
    *view = (struct view){.report = report, .sheet.node = &view->node};
    node_results_read(&view->node, report);
    view->columns = node_column_count(&view->node);
    return view->node.event_count;
}

static void close_view(struct view *view)
{
    free(view->sheet.rows);
    node_results_free(&view->node);
}

void view_node(const struct report *report)
{
    struct view state, *const view = &state;
    if (open_view(view, report)) {
        node_sheet_fill(&view->sheet,
                        (struct node_sheet_limits){MOST_HOSTS, MOST_REGIONS, report->all});
        view->with_remedies = true;
        uint32_t column = 0;
        while (column < view->columns && !node_sheet_has_value(&view->sheet, column))
            column++;
        if (column < view->columns)
            print_grid(view);
        else
            fputs("\nSocket-wide\n", report->out);
        if (column < view->columns && view->sheet.rows_left_out)
            NOTE("More         ", "--all lists every host, socket and region");
        if (column < view->columns)
            mention_unread_regions(view);
        print_notes(view);
    }
    close_view(view);
}

void view_node_summary(const struct report *report)
{
    struct view state, *const view = &state;
    if (open_view(view, report)) {
        node_sheet_add_row(&view->sheet, NODE_WHOLE_RUN, NODE_EVERY, NODE_EVERY);
        struct builder list;
        FILE *out = builder_start(&list);
        for (uint32_t c = 0; c < view->columns; c++) {
            const struct node_figure figure = node_figure_at(view->sheet.rows[0], c);
            const char *unit = node_column_unit(&view->node, c);
            const bool has_prefix =
                figure.total.sum.number >= 1e7 && strlen(unit) == 1; /* as in GB */
            if (figure.total.known)
                fprintf(out, "%s%s %s%s%s", ftell(out) ? ", " : "",
                        node_column_name(&view->node, c), figure_text(view, figure).text,
                        *unit && !has_prefix ? " " : "", unit);
        }
        SCOPED_STRING text = builder_finish(&list);
        if (*text)
            NOTE("Socket-wide  ", "%s", text);
        print_notes(view);
    }
    close_view(view);
}
