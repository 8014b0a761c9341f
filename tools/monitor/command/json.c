/* Rows as JSON, one object a line. */
#include <math.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/monitor/command/rows.h"
#include "tools/report/json_values.h"

static json_t *number(double value)
{
    return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
                                                         : json_measured(value);
}

static json_t *note_of(const struct cell *cell)
{
    static const char *const qualities[] = {"measured", "estimated", "at least", "unavailable"};
    return json_pack("{ss sf so so}", "quality", qualities[cell->quality], "coverage",
                     cell->coverage, "reason", json_text(cell->reason), "remedy",
                     json_text(cell->remedy));
}

static json_t *object_of(const struct rows *rows, const struct row *row)
{
    json_t *const counts = json_object(), *const metrics = json_object();
    json_t *const units = json_object(), *const notes = json_object();
    for (int column = 0; column < rows->column_count; column++) {
        const struct cell *const cell = &row->cells[column];
        if (!cell->applies)
            continue;
        SCOPED_STRING name = display_valid(perfrt_monitor_name(rows->monitor, column));
        const char *const unit = perfrt_monitor_unit(rows->monitor, column);
        json_object_set_new(column < rows->event_count ? counts : metrics, name,
                            number(cell->value));
        if (*unit)
            json_object_set_new(units, name, json_text(unit));
        if (cell->reason)
            json_object_set_new(notes, name, note_of(cell));
    }
    return json_pack("{si sf sf sf ss so so so so so}", "schema", 1, "timestamp", rows->unix_time,
                     "elapsed", rows->elapsed, "time", rows->seconds, "level",
                     level_name(row->level), "id",
                     row->level == PERFRT_MONITOR_TOTAL ? json_null() : json_integer(row->number),
                     "counts", counts, "metrics", metrics, "units", units, "notes", notes);
}

void print_json(const struct rows *rows)
{
    for (const struct row *row = rows->items; row < rows->items + rows->count; row++) {
        json_t *const object = allocated(object_of(rows, row));
        json_dumpf(object, rows->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
        fputc('\n', rows->out);
        json_decref(object);
    }
}
