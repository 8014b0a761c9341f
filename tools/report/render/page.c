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

void page_put_value(struct json *json, const char *key, struct value value)
{
    const int marks = value.estimated | value.partial << 1 | value.may_have_wrapped << 2;
    if (value.meaningless)
        json_put_flag(json, key, false);
    else if (!marks || !isfinite(value.number))
        json_put_number(json, key, value.number);
    else
        IN_ARRAY(json, key) {
            json_put_number(json, NULL, value.number);
            json_put_integer(json, NULL, marks);
        }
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
        const bool lacking = isnan(cell->value.number) && !cell->value.meaningless;
        if (table->columns[c].is_text || lacking)
            page_put_text(json, NULL, table->columns[c].shown ? cell->text : NULL);
        else
            page_put_value(json, NULL, cell->value);
    }
}

static void draw(const struct sheet *sheet, const struct gathered *table)
{
    struct json *json = sheet->json;
    IN_OBJECT(json, NULL) {
        json_put_text(json, "id", table->table.name);
        json_put_text(json, "title", table->table.title);
        json_put_text(json, "about", table->table.about);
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
