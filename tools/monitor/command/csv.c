/* Rows as one RFC 4180 table. */
#include <math.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/monitor/command/rows.h"

static void put_heading(const struct rows *rows)
{
    fputs("timestamp,elapsed,time,level,id,", rows->out);
    for (int column = 0; column < rows->column_count; column++) {
        const char *const unit =
            column < rows->event_count ? "" : perfrt_monitor_unit(rows->monitor, column);
        SCOPED_STRING name = new_string("%s%s%s%s", perfrt_monitor_name(rows->monitor, column),
                                        *unit ? " [" : "", unit, *unit ? "]" : "");
        csv_put_cell(rows->out, name, ",");
    }
    fputs("inexact\r\n", rows->out);
}

static void put_inexact(const struct rows *rows, const struct row *row)
{
    SCOPED_STRING list = NULL;
    for (int column = 0; column < rows->column_count; column++) {
        const struct value *const cell = &row->cells[column];
        if (cell->estimated || cell->partial)
            string_append(&list, "; ", "%s%c%.3g", perfrt_monitor_name(rows->monitor, column),
                          cell->estimated ? '~' : '>', cell->coverage);
    }
    csv_put_cell(rows->out, list, "\r\n");
}

void print_csv(const struct rows *rows)
{
    if (!rows->readings)
        put_heading(rows);
    for (const struct row *row = rows->items; row < rows->items + rows->count; row++) {
        fprintf(rows->out, "%.3f,%.9f,%.9f,%s,", rows->unix_time, rows->elapsed, rows->seconds,
                level_name(row->level));
        if (row->level != PERFRT_MONITOR_TOTAL)
            fprintf(rows->out, "%d", row->number);
        for (int column = 0; column < rows->column_count; column++) {
            fputc(',', rows->out);
            if (!isnan(row->cells[column].number))
                fprintf(rows->out, "%.15g", row->cells[column].number);
        }
        fputc(',', rows->out);
        put_inexact(rows, row);
    }
}
