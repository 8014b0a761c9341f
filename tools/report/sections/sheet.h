/* What a section writes to: tables of rows of typed cells. A cell says what each format calls it,
 * and a format in which it has no name leaves it out. render/ has the sheets. */
#pragma once

#include "tools/lib/json.h"
#include "tools/lib/memory.h"
#include "tools/report/reduce/overview.h"

enum format {
    FORMAT_TABLE = 1,
    FORMAT_SUMMARY = 2,
    FORMAT_HTML = 4,
    FORMAT_JSON = 8,
    FORMAT_CSV = 16,
};

enum cell_type {
    CELL_VALUE,
    CELL_TEXT,
    CELL_FLAG,
    CELL_SCOPE,    /* makes the row a line of CSV; the cells before it also fill the rows within */
    CELL_COVERAGE, /* for programs: that of each estimate since the last of these two */
    CELL_DOUBTS,   /* likewise: which values are missing and why, estimated, or may have wrapped */
};

struct cell {
    enum cell_type type;
    struct value value;
    enum quantity_kind kind;
    const char *text; /* may be null */
    bool flag;

    const char *name;             /* in JSON; also fills a column that CSV always has */
    const char *csv;              /* its column there, which is added if it is new */
    const char *heading, *detail; /* for people, who get the same columns in each row */
    uint32_t least;               /* the table may shorten a text to this; 0 aligns it right */
    bool optional;                /* its column is left out if no row has a number */
    const char *why;              /* of an n/a, on the page, if that is not worth a note */
};

enum part_kind {
    PART_TABLE, /* of rows; only programs get one within a row */
    PART_ROW,
    PART_GROUP, /* of cells: an object in JSON */
    PART_LIST,  /* of cells without names: an array in JSON */
};

struct part {
    enum part_kind kind;
    const char *name;          /* in JSON, and a table's anchor on the page */
    const char *title, *about; /* of a table for people; the summary has the title as a label */
    uint32_t keys;             /* the columns that are repeated if a table does not fit a line */
    bool alarming;             /* a table's notes are warnings */
    bool minor;                /* a row is within another's sum, so the page hides it at first */
};

struct gathered;

struct sheet {
    enum format format;
    FILE *out;
    uint32_t width;
    bool outline; /* only the columns are wanted, so one row of each kind will do */

    /* The rest is the renderer's. */
    void (*begin)(struct sheet *sheet, const struct part *part);
    void (*put)(struct sheet *sheet, const struct cell *cell);
    void (*end)(struct sheet *sheet, enum part_kind kind);
    void (*note)(struct sheet *sheet, const char *label, char *text); /* may be null */
    void (*draw)(const struct sheet *sheet, const struct gathered *table);
    /* For programs, between the rows of a table. A branch writes further rows to `out`, and changes
     * nothing that it shares; `join` adds what it has written to the table. */
    struct sheet (*branch)(const struct sheet *sheet, FILE *out);
    void (*join)(struct sheet *sheet, const char *text, size_t size);
    struct json *json;
    void *state;
};

/* These hold for the statement that follows, and take members of a struct part. */
#define IN_TABLE(sheet, ...) IN_PART(sheet, PART_TABLE, __VA_ARGS__)
#define IN_ROW(sheet, ...) IN_PART(sheet, PART_ROW, __VA_ARGS__)
#define IN_GROUP(sheet, ...) IN_PART(sheet, PART_GROUP, __VA_ARGS__)
#define IN_LIST(sheet, ...) IN_PART(sheet, PART_LIST, __VA_ARGS__)
#define IN_PART(sheet, which, ...)                                                                 \
    BETWEEN(((sheet)->begin(sheet, &(struct part){.kind = (which), __VA_ARGS__}), true),           \
            (sheet)->end(sheet, which))

/* These take the cell's names as members of a struct cell. */
#define put_cell(sheet, ...) (sheet)->put(sheet, &(struct cell){__VA_ARGS__})
#define put_value(sheet, what, as, ...) put_cell(sheet, .value = (what), .kind = (as), __VA_ARGS__)
#define put_time(sheet, seconds, ...)                                                              \
    put_value(sheet, value_of(seconds), QUANTITY_SECONDS, __VA_ARGS__)
#define put_seconds(sheet, what, ...) put_value(sheet, what, QUANTITY_SECONDS, __VA_ARGS__)
#define put_count(sheet, count, ...)                                                               \
    put_value(sheet, value_of((double)(count)), QUANTITY_COUNT, __VA_ARGS__)
#define put_id(sheet, id, ...) put_value(sheet, value_of_id(id), QUANTITY_ID, __VA_ARGS__)
#define put_text(sheet, what, ...) put_cell(sheet, .type = CELL_TEXT, .text = (what), __VA_ARGS__)
#define put_flag(sheet, what, ...) put_cell(sheet, .type = CELL_FLAG, .flag = (what), __VA_ARGS__)
#define put_scope(sheet, what) put_cell(sheet, .type = CELL_SCOPE, .text = (what), .csv = "scope")

/* A record says "none" with a negative number. */
static inline struct value value_of_id(int64_t id)
{
    return id < 0 ? VALUE_MEANINGLESS : value_of((double)id);
}

/* For people, under the table that is open. An empty label goes on with the note before, and
 * without one it is a caption. */
#define put_note(sheet, label, ...)                                                                \
    ((sheet)->note ? (sheet)->note(sheet, label, new_string(__VA_ARGS__)) : (void)0)

void put_texts(struct sheet *sheet, const char *name, const char *const texts[], uint32_t count);

/* The least, mean and most of some times. `lack` is as for total_lacking(). */
void put_spread(struct sheet *sheet, const struct total *times, const char *heading,
                const char *lack);

/* A cell for each event, or metric, that some process has. `detail` may be empty. */
void put_event_totals(struct sheet *sheet, const struct overview *overview,
                      const struct totals *counts, const char *detail);
void put_metric_totals(struct sheet *sheet, const struct overview *overview,
                       const struct totals *counts, double time);
