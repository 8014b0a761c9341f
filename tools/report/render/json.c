/* Tables as arrays of objects, written as they come. */

#include "tools/report/render/render.h"

/* The values since the last cell that tells of their quality. */
struct doubts {
    struct doubt {
        const char *name;
        struct value value;
    } * items;
    uint32_t count;
};

static void forget_doubts(struct sheet *sheet)
{
    release(sheet->state);
    sheet->state = NULL;
}

/* Leaves the doubts that are more than a coverage. */
static void put_coverage(struct sheet *sheet, const char *name)
{
    struct doubts *doubts = sheet->state;
    uint32_t estimates = 0, kept = 0;
    for (uint32_t i = 0; i < doubts->count; i++)
        estimates += value_is_multiplexed(doubts->items[i].value);
    if (estimates)
        IN_OBJECT(sheet->json, name)
            for (uint32_t i = 0; i < doubts->count; i++)
                if (value_is_multiplexed(doubts->items[i].value))
                    json_put_number(sheet->json, doubts->items[i].name,
                                    doubts->items[i].value.coverage);
    for (uint32_t i = 0; i < doubts->count; i++) {
        struct doubt doubt = doubts->items[i];
        doubt.value.estimated &= !value_is_multiplexed(doubt.value);
        if (doubt.value.estimated || doubt.value.partial || doubt.value.excuse.reason)
            doubts->items[kept++] = doubt;
    }
    doubts->count = kept;
    if (!kept)
        forget_doubts(sheet);
}

static void put_excuse(struct json *json, const struct doubt *doubt)
{
    IN_OBJECT(json, doubt->name) {
        json_put_text(json, "reason", doubt->value.excuse.reason);
        json_put_text(json, "remedy", doubt->value.excuse.remedy);
        if (doubt->value.partial)
            json_put_number(json, "at_least", doubt->value.number);
    }
}

static void put_doubts(struct json *json, const struct doubts *doubts)
{
    IN_OBJECT(json, "unavailable")
        for (uint32_t i = 0; i < doubts->count; i++)
            if (doubts->items[i].value.excuse.reason || doubts->items[i].value.partial)
                put_excuse(json, &doubts->items[i]);
    IN_ARRAY(json, "estimated")
        for (uint32_t i = 0; i < doubts->count; i++)
            if (doubts->items[i].value.estimated && !doubts->items[i].value.partial)
                json_put_text(json, NULL, doubts->items[i].name);
    IN_ARRAY(json, "may_have_wrapped")
        for (uint32_t i = 0; i < doubts->count; i++)
            if (doubts->items[i].value.may_have_wrapped)
                json_put_text(json, NULL, doubts->items[i].name);
}

static void put_number(struct sheet *sheet, const struct cell *cell)
{
    const struct value *value = &cell->value;
    const bool is_real = cell->kind == QUANTITY_SECONDS || cell->kind == QUANTITY_SHARE ||
                         cell->kind == QUANTITY_REAL;
    (is_real ? json_put_real : json_put_number)(sheet->json, cell->name, value_whole(*value));
    if (!value->estimated && !value->partial && !value->may_have_wrapped && !value->excuse.reason)
        return;
    struct doubts *doubts = sheet->state =
        sheet->state ? sheet->state : new_array(1, sizeof *doubts);
    OWNED_BY(doubts)
        *APPEND(doubts->items, doubts->count) = (struct doubt){cell->name, *value};
}

static void put(struct sheet *sheet, const struct cell *cell)
{
    struct json *json = sheet->json;
    if (cell->type == CELL_COVERAGE) {
        if (sheet->state)
            put_coverage(sheet, cell->name);
    } else if (cell->type == CELL_DOUBTS) {
        if (sheet->state || !cell->optional)
            put_doubts(json, sheet->state ? sheet->state : &(struct doubts){0});
        forget_doubts(sheet);
    } else if (!cell->name && json->shapes[json->depth] == AS_OBJECT) {
        return;
    } else if (cell->type == CELL_TEXT) {
        json_put_text(json, cell->name, cell->text);
    } else if (cell->type == CELL_FLAG) {
        json_put_flag(json, cell->name, cell->flag);
    } else {
        put_number(sheet, cell);
    }
}

static void begin(struct sheet *sheet, const struct part *part)
{
    json_begin(sheet->json, part->name,
               part->kind == PART_TABLE  ? AS_LINES
               : part->kind == PART_LIST ? AS_ARRAY
                                         : AS_OBJECT);
}

static void end(struct sheet *sheet, enum part_kind kind)
{
    json_end(sheet->json);
    if (kind == PART_ROW)
        forget_doubts(sheet);
}

static struct sheet branch(const struct sheet *sheet, FILE *out)
{
    struct json *json = new_array(1, sizeof *json);
    *json = json_branch(sheet->json, out);
    return json_sheet(json);
}

static void join(struct sheet *sheet, const char *text, size_t size)
{
    json_put_lines(sheet->json, text, size);
}

struct sheet json_sheet(struct json *json)
{
    return (struct sheet){FORMAT_JSON,      .begin = begin, .put = put,  .end = end,
                          .branch = branch, .join = join,   .json = json};
}
