/* People get a table only once it is whole, as its columns and notes depend on all of its rows. */
#pragma once

#include "tools/report/sections/sheet.h"

struct gathered_column {
    char *heading, *detail;
    uint32_t least;
    bool is_text, optional, has_number, shown;
};

struct gathered_cell {
    struct value value; /* meaningless for a text */
    enum quantity_kind kind;
    char *text; /* or why it has no number; may be null */
};

struct gathered_note {
    const char *label; /* see put_note() */
    char *text;
};

struct gathered {
    struct part table;
    struct gathered_column *columns;
    uint32_t column_count;
    struct gathered_cell *cells; /* row by row */
    size_t cell_count;
    bool *minor;                 /* by row */
    uint32_t row_count;          /* 0 if nothing but its keys would be shown */
    struct gathered_note *notes; /* they end with the reasons for what is missing */
    uint32_t note_count;
};

/* `draw` gets each table that has rows or notes. */
struct sheet gathering_sheet(enum format format,
                             void (*draw)(const struct sheet *sheet, const struct gathered *table));
