/* Tables as data for the HTML page. */
#include "tools/lib/display.h"
#include "tools/report/render/render.h"

void page_put_text(struct json *json, const char *key, const char *text)
{
    enum { LONGEST_TEXT = 1000 };
    SCOPED_STRING escaped = display_escaped(text ? text : "", "");
    SCOPED_STRING cut = display_shortened(escaped, LONGEST_TEXT);
    json_put_text(json, key, text ? cut : NULL);
}

/* Each is written once, since a large job may lack one thing in every thread. */
static struct keyset reasons;

void page_put_value(struct json *json, const char *key, struct value value)
{
    const bool known = isfinite(value.number);
    const int marks = value.estimated | value.partial << 1 | value.may_have_wrapped << 2;
    if (value.meaningless)
        json_put_flag(json, key, false);
    else if (known ? !marks : !value.excuse.reason)
        json_put_number(json, key, value.number);
    else
        IN_ARRAY(json, key) {
            json_put_number(json, NULL, value.number);
            json_put_integer(json, NULL, known ? marks : 0);
            if (value.excuse.reason)
                OWNED_BY(NULL)
                    json_put_integer(json, NULL, keyset_add(&reasons, 0, value.excuse.reason)->id);
        }
}

void page_put_reasons(struct json *json)
{
    for (uint32_t i = 0; i < reasons.count; i++)
        page_put_text(json, NULL, reasons.keys[i]->text);
    release(reasons.keys);
    reasons = (struct keyset){0};
}

static void put_column(struct json *json, const struct gathered_column *column,
                       enum quantity_kind kind)
{
    static const char *const kinds[] = {[QUANTITY_COUNT] = "count",
                                        [QUANTITY_SECONDS] = "seconds",
                                        [QUANTITY_NANOSECONDS] = "nanoseconds",
                                        [QUANTITY_BYTES] = "bytes",
                                        [QUANTITY_SHARE] = "share",
                                        [QUANTITY_REAL] = "count",
                                        [QUANTITY_ID] = "id"};
    page_put_text(json, "name", column->heading);
    page_put_text(json, "detail", column->detail);
    json_put_text(json, "kind", !column->shown ? "hidden" : column->is_text ? "text" : kinds[kind]);
}

static void put_row(struct json *json, const struct gathered *table, uint32_t row)
{
    json_put_flag(json, NULL, table->minor[row]);
    for (uint32_t c = 0; c < table->column_count; c++) {
        const struct gathered_cell *cell = &table->cells[(size_t)row * table->column_count + c];
        struct value value = cell->value;
        value.excuse.reason = isnan(value.number) ? cell->text : value.excuse.reason;
        if (!table->columns[c].shown)
            json_put_text(json, NULL, NULL);
        else if (table->columns[c].is_text)
            page_put_text(json, NULL, cell->text);
        else
            page_put_value(json, NULL, value);
    }
}

static void draw(const struct sheet *sheet, const struct gathered *table)
{
    struct json *json = sheet->json;
    IN_OBJECT(json, NULL) {
        json_put_text(json, "id", table->table.name);
        json_put_text(json, "title", table->table.title);
        json_put_text(json, "about", table->table.about);
        json_put_integer(json, "keys", table->table.keys);
        IN_ARRAY(json, "columns")
            for (uint32_t c = 0; c < table->column_count; c++)
                IN_OBJECT(json, NULL)
                    put_column(json, &table->columns[c], table->cells[c].kind);
        IN_ARRAY(json, "rows")
            for (uint32_t r = 0; r < table->row_count; r++)
                IN_ARRAY(json, NULL)
                    put_row(json, table, r);
        IN_ARRAY(json, "notes")
            for (uint32_t i = 0; i < table->note_count; i++)
                IN_ARRAY(json, NULL) {
                    json_put_text(json, NULL, table->notes[i].label);
                    page_put_text(json, NULL, table->notes[i].text);
                }
    }
}

struct sheet page_sheet(struct json *json)
{
    struct sheet sheet = gathering_sheet(FORMAT_HTML, draw);
    sheet.json = json;
    return sheet;
}
