/* One table as LIKWID prints it: in a frame, or as CSV. Start with its `columns`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

struct likwid_sheet {
    uint32_t columns;
    struct likwid_cell {
        char *text;
        bool number;
    } * cells; /* row by row; the first is the heading */
    uint32_t count;
};

/* These add the next cell. Any bytes are safe. */
PRINTF(2, 3) void likwid_sheet_text(struct likwid_sheet *sheet, const char *format, ...);
void likwid_sheet_number(struct likwid_sheet *sheet, double value);

/* These print the sheet and free it. CSV rows are padded to `width` fields. */
void likwid_sheet_frame(struct likwid_sheet *sheet, FILE *out);
void likwid_sheet_csv(struct likwid_sheet *sheet, FILE *out, uint32_t width);

/* A new string; "-" for NAN. */
char *likwid_number(double value);

/* Bare, unless it would fall apart or a spreadsheet would compute it. */
void likwid_csv_field(FILE *out, const char *escaped);
