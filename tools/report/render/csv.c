/* Nested rows as the lines of one table, written as they come. */
#include <string.h>

#include "base/text/ascii.h"
#include "tools/lib/digits.h"
#include "tools/lib/display.h"
#include "tools/report/render/render.h"

/* Its room is used again for the next line. */
struct field {
    char *text; /* as it is written, without a NUL */
    size_t length, room;
    uint32_t depth; /* of the row with whose end it goes */
};

struct csv {
    struct keyset columns;  /* those of grouped cells in a scope of their own */
    struct field *fields;   /* by id in `columns` */
    uint32_t depth, groups; /* the open rows and groups */
    bool is_line;           /* the innermost row has a scope, and is not written yet */
    bool by_coverage;
    struct field line;
    char *coverages, *doubts; /* two ways to list the line's inexact values */
};

/* Empties the field, and returns its text. */
static char *make_room(struct csv *csv, struct field *field, size_t size)
{
    if (size >= field->room) {
        field->room = 2 * size + 1;
        OWNED_BY(csv) /* they outlast a run */
            field->text = resize_array(field->text, field->room, 1);
    }
    field->length = 0;
    return field->text;
}

static void set_bytes(struct csv *csv, struct field *field, const char *bytes, size_t length)
{
    memcpy(make_room(csv, field, length), bytes, length);
    field->length = length;
}

static void set_text(struct csv *csv, struct field *field, const char *text)
{
    size_t plain = 0;
    while (ascii_is_letter(text[plain]) || ascii_is_digit(text[plain]) || text[plain] == '_' ||
           text[plain] == '/')
        plain++;
    SCOPED_STRING cell = text[plain] ? display_csv_cell(text) : NULL;
    set_bytes(csv, field, cell ? cell : text, cell ? strlen(cell) : plain);
}

static void clear_from(struct csv *csv, uint32_t depth)
{
    for (uint32_t c = 0; csv->fields && c < csv->columns.count; c++)
        if (csv->fields[c].depth >= depth)
            csv->fields[c].length = 0;
}

static void write_fields(struct csv *csv, FILE *out)
{
    const struct field *const last = csv->fields + csv->columns.count;
    size_t size = 0;
    for (const struct field *field = csv->fields; field < last; field++)
        size += field->length + 1;
    char *end = make_room(csv, &csv->line, size);
    for (const struct field *field = csv->fields; field < last; field++) {
        if (field->length)
            end = mempcpy(end, field->text, field->length);
        *end++ = ',';
    }
    fwrite_unlocked(csv->line.text, 1, size, out);
}

static void finish_line(struct sheet *sheet)
{
    struct csv *csv = sheet->state;
    if (!csv->is_line)
        return;
    write_fields(csv, sheet->out);
    const char *remarks = csv->by_coverage ? csv->coverages : csv->doubts;
    if (remarks)
        csv_put_cell(sheet->out, remarks, "");
    fputs_unlocked("\r\n", sheet->out);
    release(csv->coverages);
    release(csv->doubts);
    csv->coverages = csv->doubts = NULL;
    csv->is_line = csv->by_coverage = false;
    clear_from(csv, csv->depth + 1);
}

static void set_number(struct csv *csv, struct field *field, const struct cell *cell)
{
    char *text = make_room(csv, field, DIGITS_SIZE);
    const struct value value = cell->value;
    const double number = value_whole(value);
    if (value.partial && isfinite(value.number)) {
        string_append(&csv->coverages, "; ", "%s at least %.15g", cell->name, value.number);
        string_append(&csv->doubts, "; ", "%s at least %.15g", cell->name, value.number);
    }
    if (!isfinite(number))
        return;
    if (value.estimated && value.coverage > 0)
        string_append(&csv->coverages, "; ", "%s %.1f%%", cell->name, 100 * value.coverage);
    else if (value.estimated)
        string_append(&csv->coverages, "; ", "%s estimated", cell->name);
    if (value.estimated || value.may_have_wrapped)
        string_append(&csv->doubts, "; ", "%s %s", cell->name,
                      value.may_have_wrapped ? "may have wrapped" : "estimated");
    const char *end = fabs(number) < 0x1p63 && number == (double)(int64_t)number
                          ? digits_of_integer(text, (int64_t)number)
                          : digits_of_real(text, number, 15);
    field->length = (size_t)(end - text);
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
    if (cell->type == CELL_VALUE)
        set_number(csv, field, cell);
    else
        set_text(csv, field, text ? text : "");
    field->depth = csv->depth + csv->is_line;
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

static struct sheet branch(const struct sheet *sheet, FILE *out)
{
    const struct csv *trunk = sheet->state;
    struct csv *csv = new_array(1, sizeof *csv);
    *csv = (struct csv){trunk->columns, new_array(trunk->columns.count, sizeof *csv->fields),
                        .depth = trunk->depth};
    for (uint32_t c = 0; c < csv->columns.count; c++) {
        csv->fields[c].depth = trunk->fields[c].depth;
        if (trunk->fields[c].length)
            set_bytes(csv, &csv->fields[c], trunk->fields[c].text, trunk->fields[c].length);
    }
    struct sheet copy = *sheet;
    copy.out = out;
    copy.state = csv;
    return copy;
}

static void join(struct sheet *sheet, const char *text, size_t size)
{
    fwrite(text, 1, size, sheet->out);
}

struct sheet csv_sheet(FILE *out, const char *columns)
{
    struct csv *csv = new_array(1, sizeof *csv);
    SCOPED_STRING names = new_string("%s", columns);
    for (char *rest = names; rest;)
        keyset_add(&csv->columns, 0, strsep(&rest, ","));
    return (struct sheet){FORMAT_CSV,       out,          .outline = true,
                          .begin = begin,   .put = put,   .end = end,
                          .branch = branch, .join = join, .state = csv};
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
