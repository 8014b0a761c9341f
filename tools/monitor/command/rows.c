#include "tools/monitor/command/rows.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/system/clock.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"

const char *level_name(perfrt_monitor_level_t level)
{
    static const char *const names[] = {"cpu", "socket", "total"};
    return names[level];
}

bool rows_have_socket_columns(const struct rows *rows)
{
    for (int column = 0; column < rows->column_count; column++)
        if (perfrt_monitor_finest_level(rows->monitor, column) == PERFRT_MONITOR_SOCKET)
            return true;
    return false;
}

void rows_start(struct rows *rows, const perfrt_monitor_t *monitor,
                const struct arguments *arguments, FILE *out)
{
    *rows = (struct rows){.monitor = monitor,
                          .arguments = arguments,
                          .out = out,
                          .width = terminal_width(out),
                          .column_count = perfrt_monitor_column_count(monitor),
                          .event_count = perfrt_monitor_event_count(monitor)};
    for (perfrt_monitor_level_t level = arguments->finest; level <= PERFRT_MONITOR_TOTAL; level++) {
        const int count = perfrt_monitor_place_count(monitor, level);
        if (level == PERFRT_MONITOR_SOCKET && level != arguments->finest && count == 1 &&
            !rows_have_socket_columns(rows))
            continue;
        for (int place = 0; place < count; place++)
            *APPEND(rows->items, rows->count) =
                (struct row){level, place, perfrt_monitor_place_number(monitor, level, place),
                             new_array((size_t)rows->column_count + 1, sizeof(struct value))};
    }
}

static struct value cell_at(const struct rows *rows, const struct row *row, int column)
{
    struct value cell = VALUE_MEANINGLESS;
    if ((int)row->level < perfrt_monitor_finest_level(rows->monitor, column))
        return cell;
    const int quality = perfrt_monitor_get(rows->monitor, column, row->level, row->place,
                                           PERFRT_MONITOR_INTERVAL, &cell.number, &cell.coverage);
    perfrt_monitor_explain(rows->monitor, column, row->level, row->place, PERFRT_MONITOR_INTERVAL,
                           &cell.excuse.reason, &cell.excuse.remedy);
    cell.meaningless = false;
    cell.estimated = quality == PERFRT_MONITOR_ESTIMATED;
    cell.partial = quality == PERFRT_MONITOR_AT_LEAST;
    return cell;
}

static bool has_reason(const struct rows *rows, int column, const char *reason)
{
    for (const struct row *row = rows->items; row < rows->items + rows->count; row++) {
        const struct value *const cell = &row->cells[column];
        if (cell->excuse.reason && !strcmp(cell->excuse.reason, reason))
            return true;
    }
    return false;
}

/* Names the events that have this reason or, if there are none, the metrics. */
static void tell(struct rows *rows, const struct value *cell)
{
    if (keyset_add(&rows->told, 0, cell->excuse.reason)->uses > 1)
        return;
    char names[1024] = "";
    for (int column = 0; column < rows->column_count; column++) {
        if (column == rows->event_count && names[0])
            break;
        if (has_reason(rows, column, cell->excuse.reason))
            text_append(names, sizeof names, "%s%s", names[0] ? ", " : "",
                        perfrt_monitor_name(rows->monitor, column));
    }
    complain("%s: %s: %s; %s", names,
             isnan(cell->number) ? "not available"
             : cell->partial     ? "a lower bound"
                                 : "estimated",
             cell->excuse.reason, cell->excuse.remedy);
}

int rows_print(struct rows *rows)
{
    static void (*const printers[])(const struct rows *) = {
        [FORMAT_TABLE] = print_table, [FORMAT_CSV] = print_csv, [FORMAT_JSON] = print_json};
    rows->unix_time = (double)clock_ns(CLOCK_REALTIME) / 1e9;
    rows->elapsed = perfrt_monitor_seconds(rows->monitor, PERFRT_MONITOR_SINCE_START);
    rows->seconds = perfrt_monitor_seconds(rows->monitor, PERFRT_MONITOR_INTERVAL);
    for (uint32_t i = 0; i < rows->count; i++)
        for (int column = 0; column < rows->column_count; column++)
            rows->items[i].cells[column] = cell_at(rows, &rows->items[i], column);
    for (int column = 0; column < rows->column_count; column++)
        for (const struct row *row = rows->items; row < rows->items + rows->count; row++)
            if (row->cells[column].excuse.reason)
                tell(rows, &row->cells[column]);

    /* In one write, so that a command's own output does not land within a row. */
    FILE *const out = rows->out;
    struct builder builder;
    rows->out = builder_start(&builder);
    printers[rows->arguments->format](rows);
    SCOPED_STRING text = builder_finish(&builder);
    rows->out = out;
    rows->readings++;
    return fputs(text, out) < 0 || fflush(out) != 0 ? errno : 0;
}

void rows_free(struct rows *rows)
{
    for (uint32_t i = 0; i < rows->count; i++)
        release(rows->items[i].cells);
    release(rows->items);
    release(rows->told.keys);
}
