/* Tables as aligned columns or, in the summary, as lists. */
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/grid.h"
#include "tools/lib/terminal.h"
#include "tools/report/render/render.h"

static void print_note(const struct sheet *sheet, const char *label, const char *text)
{
    enum { LABEL_WIDTH = 13 };
    SCOPED_STRING margin = new_string("  %-*s", label ? LABEL_WIDTH : 0, label ? label : "");
    display_paragraph(sheet->out, sheet->width, margin, "%s", text);
}

static void print_grid(const struct sheet *sheet, const struct gathered *table)
{
    const struct part *part = &table->table;
    struct grid grid = {.keys = part->keys};
    for (const struct gathered_column *column = table->columns;
         column < table->columns + table->column_count; column++)
        grid_column(&grid, *column->detail ? column->heading : "",
                    *column->detail ? column->detail : column->heading, column->least);
    for (size_t i = 0; i < table->cell_count; i++) {
        const struct gathered_column *column = &table->columns[i % table->column_count];
        const struct gathered_cell *cell = &table->cells[i];
        grid_put(&grid, !column->shown    ? NULL
                        : column->is_text ? cell->text
                                          : quantity_text(cell->value, cell->kind).text);
    }
    SCOPED_STRING title =
        new_string("%s%s%s", part->title, part->about ? ": " : "", part->about ? part->about : "");
    grid_finish(&grid, sheet->out, sheet->width, title);
}

/* Such as "CPI 0.52, Clock 2,400 MHz", from the first row. */
static void print_list(const struct sheet *sheet, const struct gathered *table)
{
    SCOPED_STRING list = NULL;
    for (uint32_t c = 0; c < table->column_count; c++) {
        const struct gathered_column *column = &table->columns[c];
        const struct value value = table->cells[c].value;
        const char *unit = column->detail;
        const bool is_inverse = !strncmp(unit, "1/", 2); /* "250/s", not "250 1/s" */
        const bool has_prefix = value.number >= 1e7 && strlen(unit) == 1; /* as in GB */
        if (column->shown)
            string_append(&list, ", ", "%s %s%s%s", column->heading,
                          quantity_text(value, table->cells[c].kind).text,
                          *unit && !is_inverse && !has_prefix ? " " : "", unit + is_inverse);
    }
    print_note(sheet, table->table.title, list);
}

static void draw(const struct sheet *sheet, const struct gathered *table)
{
    if (table->row_count)
        (sheet->format == FORMAT_SUMMARY ? print_list : print_grid)(sheet, table);
    else if (sheet->format != FORMAT_SUMMARY)
        fprintf(sheet->out, "\n%s%s%s\n", terminal_colour(COLOUR_TITLE), table->table.title,
                terminal_colour(COLOUR_PLAIN));
    for (uint32_t i = 0; i < table->note_count; i++) {
        const struct gathered_note *note = &table->notes[i];
        const bool alarming = table->table.alarming && *note->label;
        fputs(alarming ? terminal_colour(COLOUR_WARNING) : "", sheet->out);
        print_note(sheet, note->label, note->text);
        fputs(alarming ? terminal_colour(COLOUR_PLAIN) : "", sheet->out);
    }
}

struct sheet text_sheet(enum format format, FILE *out, uint32_t width)
{
    struct sheet sheet = gathering_sheet(format, draw);
    sheet.out = out;
    sheet.width = width;
    return sheet;
}
