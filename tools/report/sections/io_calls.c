/* With --regions io: the run's time and bytes by call, and by file. */
#include <stdlib.h>
#include <string.h>

#include "tools/report/sections/sections.h"

enum { CALLS, TIME, READ, WRITTEN, FIGURES, MOST_ROWS = 20 };

struct row {
    const char *name;
    struct value figures[FIGURES];
};

struct rows {
    struct keyset names;
    struct row *items; /* by id in `names` */
    uint32_t count;
};

static struct row *row_of(struct rows *rows, const char *name)
{
    const struct key *key = keyset_add(&rows->names, 0, name);
    struct row *row = ELEMENT(rows->items, rows->count, key->id);
    row->name = key->text;
    return row;
}

/* What has no such tally has moved no such bytes. */
static struct value bytes_of(const struct tallies *tallies, const char *name)
{
    const struct tally *tally = tallies_find(tallies, name, NULL);
    return tally ? total_value(&tally->total) : value_of(0);
}

void put_bytes_of_call(struct sheet *sheet, const struct region *region)
{
    put_value(sheet, bytes_of(&region->tallies, "io.read_bytes"), QUANTITY_BYTES,
              .name = "read_bytes");
    put_value(sheet, bytes_of(&region->tallies, "io.written_bytes"), QUANTITY_BYTES,
              .name = "written_bytes");
}

static bool all_have(const struct tallies *tallies, const char *name, const char *key)
{
    const struct tally *tally = tallies_find(tallies, name, key);
    return tally && tally->holders == tallies_find(tallies, name, NULL)->holders;
}

/* By self time, as a signal handler's call lies within the one that it has interrupted. */
static void gather_calls(struct rows *rows, const struct overview *overview)
{
    for (uint32_t n = 0; n < overview->regions.count; n++) {
        const struct call_path *path = &overview->regions.paths[n];
        if (path->kind != REGION_IO || !(path->calls || path->open))
            continue;
        struct value *const figures = row_of(rows, path->name)->figures;
        value_add(&figures[CALLS], value_at_least((double)path->calls, path->loss));
        value_add(&figures[TIME], call_path_sum(&path->self_time));
        value_add(&figures[READ], bytes_of(&path->tallies, "io.read_bytes"));
        value_add(&figures[WRITTEN], bytes_of(&path->tallies, "io.written_bytes"));
    }
}

static void gather_files(struct rows *rows, const struct overview *overview)
{
    static const char *const names[FIGURES] = {"io.file.calls", "io.file.ns", "io.file.read_bytes",
                                               "io.file.written_bytes"};
    const struct tallies *tallies = &overview->tallies;
    /* A process has no tally for a file that it never used, or has among its others. */
    const bool may_be_hidden = tallies_find(tallies, names[CALLS], "(others)");
    for (const struct tally *tally = tallies->items;
         tally && tally < tallies->items + tallies->count; tally++)
        for (int f = 0; f < FIGURES && tally->key; f++) {
            if (strcmp(tally->name, names[f]) != 0)
                continue;
            struct value value = total_value(&tally->total);
            value.number /= f == TIME ? 1e9 : 1;
            row_of(rows, tally->key)->figures[f] = value;
        }
    for (struct row *row = rows->items; may_be_hidden && row && row < rows->items + rows->count;
         row++)
        if (row->name[0] == '/' && !all_have(tallies, names[CALLS], row->name))
            for (int f = 0; f < FIGURES; f++)
                value_limit(&row->figures[f],
                            (struct value){.partial = true,
                                           .excuse.reason =
                                               "a process with too many files may have "
                                               "this one among its others"});
}

static int longest_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    const double x = fmax(a->figures[TIME].number, 0), y = fmax(b->figures[TIME].number, 0);
    return x != y ? ORDER(y, x) : strcmp(a->name, b->name);
}

struct layout {
    struct part table;
    const char *heading, *scope, *plural, *if_unfinished;
    void (*gather)(struct rows *rows, const struct overview *overview);
};

static void write_row(struct sheet *sheet, const struct layout *layout, const struct row *row)
{
    IN_ROW(sheet) {
        put_scope(sheet, layout->scope);
        put_text(sheet, row->name, .name = "name", .csv = "io_name", .heading = layout->heading,
                 .least = 28);
        put_value(sheet, row->figures[CALLS], QUANTITY_COUNT, .name = "calls", .heading = "Calls");
        put_value(sheet, row->figures[TIME], QUANTITY_SECONDS, .name = "time", .heading = "Time");
        put_value(sheet, row->figures[READ], QUANTITY_BYTES, .name = "read_bytes",
                  .csv = "io_read_bytes", .heading = "Read");
        put_value(sheet, row->figures[WRITTEN], QUANTITY_BYTES, .name = "written_bytes",
                  .csv = "io_written_bytes", .heading = "Written");
        put_cell(sheet, .type = CELL_DOUBTS, .optional = true);
    }
}

static struct row sum_of(const struct row *first, const struct row *end)
{
    struct row sum = {0};
    for (; first < end; first++)
        for (int f = 0; f < FIGURES; f++)
            value_add(&sum.figures[f], first->figures[f]);
    return sum;
}

static struct value rest_of(struct value whole, struct value part)
{
    if (part.partial || isnan(whole.number))
        return value_unavailable(part.partial ? part.excuse : whole.excuse);
    whole.number = fmax(whole.number - part.number, 0);
    return whole;
}

/* What the kernel has counted beyond the rows. */
static struct row rest_row(const struct rows *rows, const struct tallies *tallies)
{
    const struct row sum = sum_of(rows->items, rows->items + rows->count);
    return (struct row){
        "(no measured call)",
        {VALUE_MEANINGLESS, VALUE_MEANINGLESS,
         rest_of(tally_of(tallies, "io.read_bytes", NULL), sum.figures[READ]),
         rest_of(tally_of(tallies, "io.written_bytes", NULL), sum.figures[WRITTEN])}};
}

static bool has_unfinished_call(const struct call_tree *regions)
{
    for (uint32_t n = 0; n < regions->count; n++)
        if (regions->paths[n].kind == REGION_IO && regions->paths[n].open)
            return true;
    return false;
}

static void write_table(struct sheet *sheet, const struct results *results,
                        const struct layout *layout)
{
    struct rows rows = {0};
    layout->gather(&rows, &results->overview);
    if (!rows.count)
        return;
    qsort(rows.items, rows.count, sizeof *rows.items, longest_first);
    const uint32_t shown = sheet->format & (FORMAT_JSON | FORMAT_CSV)
                               ? rows.count
                               : report_limit(&results->report, rows.count, MOST_ROWS);
    IN_TABLE(sheet, .name = layout->table.name, .title = layout->table.title,
             .about = "sums over all threads", .keys = 1) {
        for (uint32_t i = 0; i < shown; i++)
            write_row(sheet, layout, &rows.items[i]);
        if (shown < rows.count) {
            struct row hidden = sum_of(rows.items + shown, rows.items + rows.count);
            SCOPED_STRING label = new_string("(%u more)", rows.count - shown);
            hidden.name = label;
            write_row(sheet, layout, &hidden);
            put_note(sheet, NULL, "The %u longest of %u %s; --all lists every one.", shown,
                     rows.count, layout->plural);
        }
        const struct row rest = rest_row(&rows, &results->overview.tallies);
        write_row(sheet, layout, &rest);
        if (has_unfinished_call(&results->overview.regions))
            put_note(sheet, NULL, "%s", layout->if_unfinished);
    }
}

static void write_io_calls(struct sheet *sheet, const struct results *results)
{
    static const struct layout layouts[] = {
        {{.name = "io_calls", .title = "I/O by call"},
         "Call",
         "io_call",
         "calls",
         "Time includes calls that never returned; Calls does not.",
         gather_calls},
        {{.name = "io_files", .title = "I/O by file"},
         "File",
         "io_file",
         "files",
         "Calls that never returned are in no row.",
         gather_files},
    };
    if (sheet->format & (FORMAT_TABLE | FORMAT_HTML) && shows_regions_only(results))
        return;
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        write_table(sheet, results, &layouts[i]);
}

const struct section io_calls_section = {FORMAT_TABLE | FORMAT_HTML | FORMAT_JSON | FORMAT_CSV,
                                         .write = write_io_calls};
