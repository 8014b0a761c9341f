/* LIKWID's frames and its CSV. */
#include <stdarg.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/render/likwid/tables.h"

char *likwid_number(double value)
{
    if (!isfinite(value))
        return new_string("-");
    if (value == floor(value) && fabs(value) < 1e18)
        return new_string("%.0f", value);
    return new_string(fabs(value) < 1e-3 || fabs(value) >= 1e12 ? "%e" : "%.4f", value);
}

void likwid_sheet_text(struct likwid_sheet *sheet, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    APPEND(sheet->cells, sheet->count)->text = display_formatted("", format, arguments);
    va_end(arguments);
}

void likwid_sheet_number(struct likwid_sheet *sheet, double value)
{
    *APPEND(sheet->cells, sheet->count) = (struct likwid_cell){likwid_number(value), true};
}

static void print_rule(FILE *out, const uint32_t widths[], uint32_t columns)
{
    for (uint32_t c = 0; c < columns; c++) {
        fputc('+', out);
        for (uint32_t i = 0; i < widths[c] + 2; i++)
            fputc('-', out);
    }
    fputs("+\n", out);
}

void likwid_sheet_frame(struct likwid_sheet *sheet, FILE *out)
{
    const uint32_t columns = sheet->columns;
    uint32_t *widths = new_array(columns, sizeof *widths);
    for (uint32_t i = 0; i < sheet->count; i++) {
        const uint32_t width = display_width(sheet->cells[i].text);
        if (width > widths[i % columns])
            widths[i % columns] = width;
    }
    for (uint32_t i = 0; i < sheet->count; i++) {
        const struct likwid_cell *cell = &sheet->cells[i];
        const int spare = (int)(widths[i % columns] - display_width(cell->text));
        const int after = cell->number ? 0 : spare / 2;
        if (i == 0 || i == columns)
            print_rule(out, widths, columns);
        fprintf(out, "| %*s%s%*s %s", spare - after, "", cell->text, after, "",
                (i + 1) % columns ? "" : "|\n");
    }
    print_rule(out, widths, columns);
    fputc('\n', out);
}

void likwid_csv_field(FILE *out, const char *escaped)
{
    const char first = escaped[strspn(escaped, " ")];
    const bool formula = first && strchr("=+-@", first) && strcmp(escaped, "-") != 0;
    if (!formula && !strpbrk(escaped, "\",;")) {
        fputs(escaped, out);
        return;
    }
    fputs(formula ? "\"'" : "\"", out);
    for (const char *at = escaped; *at; at++)
        fprintf(out, *at == '"' ? "\"%c" : "%c", *at);
    fputc('"', out);
}

void likwid_sheet_csv(struct likwid_sheet *sheet, FILE *out, uint32_t width)
{
    for (uint32_t i = 0; i < sheet->count; i++) {
        const bool last = (i + 1) % sheet->columns == 0;
        if (sheet->cells[i].number)
            fputs(sheet->cells[i].text, out);
        else
            likwid_csv_field(out, sheet->cells[i].text);
        for (uint32_t c = sheet->columns; last && c < width; c++)
            fputc(',', out);
        fputc(last ? '\n' : ',', out);
    }
}
