/* The sheets of each format. None of them knows a particular measurement. */
#pragma once

#include "tools/report/findings/findings.h"
#include "tools/report/sections/sheet.h"

/* Its outermost part must be a row. `json` has the stream. */
struct sheet json_sheet(struct json *json);

/* One RFC 4180 table. `write` is called twice, first for an outline, which adds to the `columns`
 * that are always there. The last column names each row's inexact values. */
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
