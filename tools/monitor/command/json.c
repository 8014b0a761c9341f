/* Rows as JSON, one object a line. */
#include "tools/lib/json.h"
#include "tools/monitor/command/rows.h"

static void put_numbers(struct json *json, const struct rows *rows, const struct row *row,
                        int first, int end)
{
    for (int column = first; column < end; column++)
        if (!row->cells[column].meaningless)
            json_put_number(json, perfrt_monitor_name(rows->monitor, column),
                            row->cells[column].number);
}

static void put_note(struct json *json, const char *name, const struct value *cell)
{
    IN_OBJECT(json, name) {
        json_put_text(json, "quality",
                      isnan(cell->number) ? "unavailable"
                      : cell->partial     ? "at least"
                                          : "estimated");
        json_put_real(json, "coverage", cell->coverage);
        json_put_text(json, "reason", cell->excuse.reason);
        json_put_text(json, "remedy", cell->excuse.remedy);
    }
}

static void put_row(struct json *json, const struct rows *rows, const struct row *row)
{
    json_put_integer(json, "schema", 1);
    json_put_real(json, "timestamp", rows->unix_time);
    json_put_real(json, "elapsed", rows->elapsed);
    json_put_real(json, "time", rows->seconds);
    json_put_text(json, "level", level_name(row->level));
    json_put_number(json, "id", row->level == PERFRT_MONITOR_TOTAL ? NAN : (double)row->number);
    IN_OBJECT(json, "counts")
        put_numbers(json, rows, row, 0, rows->event_count);
    IN_OBJECT(json, "metrics")
        put_numbers(json, rows, row, rows->event_count, rows->column_count);
    IN_OBJECT(json, "units")
        for (int column = 0; column < rows->column_count; column++)
            if (!row->cells[column].meaningless && *perfrt_monitor_unit(rows->monitor, column))
                json_put_text(json, perfrt_monitor_name(rows->monitor, column),
                              perfrt_monitor_unit(rows->monitor, column));
    IN_OBJECT(json, "notes")
        for (int column = 0; column < rows->column_count; column++)
            if (row->cells[column].excuse.reason)
                put_note(json, perfrt_monitor_name(rows->monitor, column), &row->cells[column]);
}

void print_json(const struct rows *rows)
{
    struct json json = {.out = rows->out, .compact = true};
    for (uint32_t i = 0; i < rows->count; i++)
        IN_OBJECT(&json, NULL)
            put_row(&json, rows, &rows->items[i]);
}
