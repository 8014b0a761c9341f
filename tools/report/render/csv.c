/* Nested rows as the lines of one table, written as they come. */
#include <inttypes.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/report/render/render.h"

struct field {
    char *text;     /* as it is written; may be null */
    uint32_t depth; /* of the row with whose end it goes */
};

struct csv {
    struct keyset columns;  /* those of grouped cells in a scope of their own */
    struct field *fields;   /* by id in `columns` */
    uint32_t depth, groups; /* the open rows and groups */
    bool is_line;           /* the innermost row has a scope, and is not written yet */
    bool by_coverage;
    char *coverages, *doubts; /* two ways to list the line's inexact values */
};

static void clear_from(struct csv *csv, uint32_t depth)
{
    for (uint32_t c = 0; csv->fields && c < csv->columns.count; c++)
        if (csv->fields[c].depth >= depth) {
            release(csv->fields[c].text);
            csv->fields[c] = (struct field){0};
        }
}

static void finish_line(struct sheet *sheet)
{
    struct csv *csv = sheet->state;
    if (!csv->is_line)
        return;
    for (uint32_t c = 0; c < csv->columns.count; c++) {
        fputs_unlocked(csv->fields[c].text ? csv->fields[c].text : "", sheet->out);
        putc_unlocked(',', sheet->out);
    }
    csv_put_cell(sheet->out, csv->by_coverage ? csv->coverages : csv->doubts, "\r\n");
    release(csv->coverages);
    release(csv->doubts);
    csv->coverages = csv->doubts = NULL;
    csv->is_line = csv->by_coverage = false;
    clear_from(csv, csv->depth + 1);
}

static char *number_text(struct csv *csv, const struct cell *cell)
{
    enum { NUMBER_SIZE = 32 };
    const struct value value = cell->value;
    const double number = value_whole(value);
    if (value.partial && isfinite(value.number)) {
        string_append(&csv->coverages, "; ", "%s at least %.15g", cell->name, value.number);
        string_append(&csv->doubts, "; ", "%s at least %.15g", cell->name, value.number);
    }
    if (!isfinite(number))
        return NULL;
    if (value.estimated && value.coverage > 0)
        string_append(&csv->coverages, "; ", "%s %.1f%%", cell->name, 100 * value.coverage);
    else if (value.estimated)
        string_append(&csv->coverages, "; ", "%s estimated", cell->name);
    if (value.estimated || value.may_have_wrapped)
        string_append(&csv->doubts, "; ", "%s %s", cell->name,
                      value.may_have_wrapped ? "may have wrapped" : "estimated");
    char *text = new_array(NUMBER_SIZE, 1);
    if (number == floor(number) && fabs(number) < 0x1p63)
        snprintf(text, NUMBER_SIZE, "%" PRId64, (int64_t)number);
    else
        snprintf(text, NUMBER_SIZE, "%.15g", number);
    return text;
}

static void put(struct sheet *sheet, const struct cell *cell)
{
    struct csv *csv = sheet->state;
    const char *name = cell->csv || csv->groups ? cell->csv : cell->name;
    if (sheet->outline && cell->csv && !(cell->optional && cell->value.meaningless))
        OWNED_BY(csv) /* they outlast a run */
            keyset_add(&csv->columns, csv->groups, name);
    csv->by_coverage |= cell->type == CELL_COVERAGE;
    const struct key *column = name ? keyset_find(&csv->columns, csv->groups, name) : NULL;
    if (sheet->outline || !column || cell->type == CELL_COVERAGE)
        return;
    csv->is_line |= cell->type == CELL_SCOPE;
    struct field *field = &csv->fields[column->id];
    const char *text = cell->type == CELL_FLAG ? (cell->flag ? "true" : "false") : cell->text;
    release(field->text);
    *field =
        (struct field){cell->type == CELL_VALUE ? number_text(csv, cell) : display_csv_cell(text),
                       csv->depth + csv->is_line};
}

static void begin(struct sheet *sheet, const struct part *part)
{
    struct csv *csv = sheet->state;
    if (part->kind == PART_TABLE)
        finish_line(sheet);
    csv->depth += part->kind == PART_ROW;
    csv->groups += part->kind == PART_GROUP;
}

static void end(struct sheet *sheet, enum part_kind kind)
{
    struct csv *csv = sheet->state;
    csv->groups -= kind == PART_GROUP;
    if (kind == PART_ROW) {
        finish_line(sheet);
        clear_from(csv, csv->depth--);
    }
}

struct sheet csv_sheet(FILE *out, const char *columns)
{
    struct csv *csv = new_array(1, sizeof *csv);
    SCOPED_STRING names = new_string("%s", columns);
    for (char *rest = names; rest;)
        keyset_add(&csv->columns, 0, strsep(&rest, ","));
    return (struct sheet){FORMAT_CSV, out,        .outline = true, .begin = begin,
                          .put = put, .end = end, .state = csv};
}

void csv_end_outline(struct sheet *sheet)
{
    struct csv *csv = sheet->state;
    for (uint32_t c = 0; c < csv->columns.count; c++)
        csv_put_cell(sheet->out, csv->columns.keys[c]->text, ",");
    fputs("coverage\r\n", sheet->out);
    csv->fields = new_array(csv->columns.count, sizeof *csv->fields);
    csv->by_coverage = sheet->outline = false;
}

void csv_end_run(struct sheet *sheet)
{
    struct csv *csv = sheet->state;
    clear_from(csv, 0);
    release(csv->coverages);
    release(csv->doubts);
    csv->coverages = csv->doubts = NULL;
}

void csv_write(const struct results *results,
               void (*write)(struct sheet *sheet, const struct results *results),
               const char *columns)
{
    struct sheet sheet = csv_sheet(results->report.out, columns);
    write(&sheet, results);
    csv_end_outline(&sheet);
    write(&sheet, results);
}
