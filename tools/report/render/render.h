/* The sheets of each format. None of them knows a particular measurement. */
#pragma once

#include "tools/report/findings/findings.h"
#include "tools/report/sections/sheet.h"

/* Its outermost part must be a row. `json` has the stream. */
struct sheet json_sheet(struct json *json);

/* One RFC 4180 table. It takes an outline first, which adds to the `columns` that are always there.
 * The last column names each row's inexact values. A cell outside any row lasts for its run. */
struct sheet csv_sheet(FILE *out, const char *columns);
void csv_end_outline(struct sheet *sheet);
void csv_end_run(struct sheet *sheet);

/* A whole table, for which `write` is called twice. */
void csv_write(const struct results *results,
               void (*write)(struct sheet *sheet, const struct results *results),
               const char *columns);

/* For the table or the summary. */
struct sheet text_sheet(enum format format, FILE *out, uint32_t width);

/* Adds each table to the array that is open in `json`; html/page/sheets.js draws them. */
struct sheet page_sheet(struct json *json);

/* As the page's scripts take them: see Cell in html/page/types.js. A long text loses its middle. */
void page_put_text(struct json *json, const char *key, const char *text);
void page_put_value(struct json *json, const char *key, struct value value);

/* Last of all: the reasons that those values refer to, into the array that is open. */
void page_put_reasons(struct json *json);

/* People get a table only once it is whole, as its columns and notes depend on all of its rows. */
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
