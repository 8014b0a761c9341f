/* Gathers each table for the sheets that people read. */
#include <string.h>

#include "tools/report/render/render.h"

static void begin(struct sheet *sheet, const struct part *part)
{
    if (part->kind == PART_TABLE)
        sheet->state = new_array(1, sizeof(struct gathered));
    struct gathered *table = sheet->state;
    if (part->kind == PART_TABLE)
        table->table = *part;
    if (part->kind == PART_ROW)
        *APPEND(table->minor, table->row_count) = part->minor;
}

static void put(struct sheet *sheet, const struct cell *cell)
{
    struct gathered *table = sheet->state;
    if (!cell->heading)
        return;
    const bool is_text = cell->type == CELL_TEXT;
    if (table->row_count == 1)
        *APPEND(table->columns, table->column_count) = (struct gathered_column){
            new_string("%s", cell->heading), new_string("%s", cell->detail ? cell->detail : ""),
            cell->least, is_text, .optional = cell->optional};
    struct gathered_column *column = &table->columns[table->cell_count % table->column_count];
    const char *text = is_text ? cell->text : cell->why ? cell->why : cell->value.excuse.reason;
    column->has_number |= !is_text && !isnan(cell->value.number);
    column->shown |= column->has_number ||
                     (is_text ? text && *text : !cell->optional && !cell->value.meaningless);
    OWNED_BY(table)
        *APPEND(table->cells, table->cell_count) =
            (struct gathered_cell){is_text ? VALUE_MEANINGLESS : cell->value, cell->kind,
                                   text ? new_string("%s", text) : NULL};
}

static void note(struct sheet *sheet, const char *label, char *text)
{
    struct gathered *table = sheet->state;
    *APPEND(table->notes, table->note_count) = (struct gathered_note){label, text};
}

static bool has_reason(const struct gathered *table, uint32_t column, const char *reason)
{
    for (size_t i = column; i < table->cell_count; i += table->column_count)
        if (table->cells[i].value.excuse.reason &&
            !strcmp(table->cells[i].value.excuse.reason, reason))
            return true;
    return false;
}

/* Each reason once, with the columns that have it in some row. */
static void note_reasons(struct sheet *sheet, const struct gathered *table)
{
    struct keyset told = {0};
    for (size_t i = 0; i < table->cell_count; i++) {
        const struct excuse excuse = table->cells[i].value.excuse;
        if (!excuse.reason || keyset_add(&told, 0, excuse.reason)->uses > 1)
            continue;
        SCOPED_STRING names = NULL;
        for (uint32_t c = 0; c < table->column_count; c++)
            if (has_reason(table, c, excuse.reason) &&
                keyset_add(&told, i + 1, table->columns[c].heading)->uses == 1)
                string_append(&names, ", ", "%s%s", table->columns[c].heading,
                              table->columns[c].has_number ? " (in part)" : "");
        put_note(sheet, "Unavailable", "%s: %s", names, excuse.reason);
        if (excuse.remedy && sheet->format != FORMAT_SUMMARY)
            put_note(sheet, "", "Remedy: %s", excuse.remedy);
    }
}

/* Some value beside its keys, and an optional one if it has such. */
static bool has_substance(const struct gathered *table, uint32_t first)
{
    bool optional = false, shown = false, optional_shown = false;
    for (uint32_t c = first; c < table->column_count; c++) {
        optional |= table->columns[c].optional;
        shown |= table->columns[c].shown;
        optional_shown |= table->columns[c].optional && table->columns[c].shown;
    }
    return optional ? optional_shown : shown;
}

static void end(struct sheet *sheet, enum part_kind kind)
{
    struct gathered *table = sheet->state;
    if (kind != PART_TABLE)
        return;
    note_reasons(sheet, table);
    table->row_count = has_substance(table, sheet->format == FORMAT_SUMMARY ? 0 : table->table.keys)
                           ? table->row_count
                           : 0;
    if (table->row_count || table->note_count)
        sheet->draw(sheet, table);
    release(table);
}

struct sheet gathering_sheet(enum format format,
                             void (*draw)(const struct sheet *sheet, const struct gathered *table))
{
    return (struct sheet){format,     .begin = begin, .put = put,
                          .end = end, .note = note,   .draw = draw};
}
