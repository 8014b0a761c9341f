/* Rows for people: one reading as a grid that fits the line, or intervals under one heading. */
#include <math.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/grid.h"
#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/monitor/command/rows.h"

enum { LEAST_WIDTH = 10, TIME_WIDTH = 9, PLACE_WIDTH = 10 };

static bool is_time(const struct rows *rows, int column)
{
    return column < rows->event_count && !strcmp(perfrt_monitor_unit(rows->monitor, column), "ns");
}

static char *unit_heading(const struct rows *rows, int column)
{
    const char *const unit = perfrt_monitor_unit(rows->monitor, column);
    return *unit && !is_time(rows, column) ? new_string("[%s]", unit) : new_string("%s", "");
}

static struct quantity cell_text(const struct rows *rows, const struct row *row, int column)
{
    return quantity_text(row->cells[column],
                         is_time(rows, column) ? QUANTITY_NANOSECONDS : QUANTITY_COUNT);
}

static struct quantity place_text(const struct rows *rows, const struct row *row)
{
    struct quantity text = {""};
    if (row->level != PERFRT_MONITOR_TOTAL)
        text_append(text.text, sizeof text.text, "%s %d", level_name(row->level), row->number);
    else
        text_append(text.text, sizeof text.text,
                    rows->arguments->pid && !rows_have_socket_columns(rows) ? "process" : "total");
    return text;
}

/* The total of a single place would only repeat it. */
static uint32_t shown_rows(const struct rows *rows)
{
    const bool repeats = rows->count > 1 && !rows->items[rows->count - 2].place;
    return rows->count - (repeats && !rows->arguments->pid);
}

static void print_grid(const struct rows *rows)
{
    struct grid grid = {.keys = 1};
    grid_column(&grid, "", "where", PLACE_WIDTH);
    for (int column = 0; column < rows->column_count; column++) {
        SCOPED_STRING unit = unit_heading(rows, column);
        const char *const name = perfrt_monitor_name(rows->monitor, column);
        grid_column(&grid, *unit ? name : "", *unit ? unit : name, 0);
    }
    for (const struct row *row = rows->items; row < rows->items + shown_rows(rows); row++) {
        grid_put(&grid, place_text(rows, row).text);
        for (int column = 0; column < rows->column_count; column++)
            grid_put(&grid, cell_text(rows, row, column).text);
    }
    SCOPED_STRING title = new_string("Counts in %s", quantity_time(rows->seconds).text);
    grid_finish(&grid, rows->out, rows->width, title);
}

static char *heading(const struct rows *rows, int column)
{
    SCOPED_STRING unit = unit_heading(rows, column);
    SCOPED_STRING both =
        new_string("%s%s%s", perfrt_monitor_name(rows->monitor, column), *unit ? " " : "", unit);
    return display_escaped(both, "");
}

/* A null `text` is the heading itself. */
static void put_aligned(const struct rows *rows, int column, const char *text)
{
    SCOPED_STRING title = heading(rows, column);
    const int width = (int)display_width(title),
              padding = width < LEAST_WIDTH ? LEAST_WIDTH - width : 0;
    if (text)
        fprintf(rows->out, "  %*s", width + padding, text);
    else
        fprintf(rows->out, "  %*s%s", padding, "", title);
}

void print_table(const struct rows *rows)
{
    if (!rows->arguments->interval_ns) {
        print_grid(rows);
        return;
    }
    if (!rows->readings) {
        fprintf(rows->out, "%*s  %-*s", TIME_WIDTH, "time [s]", PLACE_WIDTH, "where");
        for (int column = 0; column < rows->column_count; column++)
            put_aligned(rows, column, NULL);
        fputc('\n', rows->out);
    }
    for (const struct row *row = rows->items; row < rows->items + shown_rows(rows); row++) {
        fprintf(rows->out, "%*.3f  %-*s", TIME_WIDTH, rows->elapsed, PLACE_WIDTH,
                place_text(rows, row).text);
        for (int column = 0; column < rows->column_count; column++)
            put_aligned(rows, column, cell_text(rows, row, column).text);
        fputc('\n', rows->out);
    }
}
