/* A comparison for people. */
#include <math.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/grid.h"
#include "tools/lib/memory.h"
#include "tools/lib/terminal.h"
#include "tools/report/diff/diff.h"

enum { MOST_REGIONS = 30 };

static void print_heading(const struct diff *diff, FILE *out, uint32_t width)
{
    static const char *const labels[SIDES] = {"Old  ", "New  "};
    for (int side = 0; side < SIDES; side++) {
        const struct overview *overview = &diff->overviews[side];
        SCOPED_STRING extent = overview_extent(overview);
        display_paragraph(out, width, labels[side], "%s: %.80s; %s", diff->runs[side]->name,
                          overview->command, extent);
        const struct findings *findings = &overview->findings;
        if (findings->count)
            display_paragraph(out, width, "     Warning  ", "%s%s", findings->items[0].text,
                              findings->count > 1 ? "; its report has more findings" : "");
    }
}

static void value_columns(struct grid *grid)
{
    grid_number_column(grid, "", "Old");
    grid_number_column(grid, "", "New");
    grid_number_column(grid, "", "Difference");
    grid_number_column(grid, "", "Change");
}

static void value_cells(struct grid *grid, const struct diff_row *row)
{
    const bool one_sided = !row->nodes[OLD] != !row->nodes[NEW];
    for (int side = 0; side < SIDES; side++)
        grid_put(grid, one_sided && !row->nodes[side]
                           ? NULL
                           : measure_text(&row->measure, row->values[side]).text);
    const struct count difference = {row->values[NEW].value - row->values[OLD].value,
                                     fmin(row->values[OLD].coverage, row->values[NEW].coverage)};
    grid_format(grid, "%s%s", difference.value > 0 ? "+" : "",
                isnan(difference.value) ? "" : measure_text(&row->measure, difference).text);
    if (isfinite(row->change))
        grid_format(grid, "%+.1f%%", row->change);
    else
        grid_put(grid, one_sided ? diff_row_presence(row) : isnan(row->change) ? "n/a" : "from 0");
}

static void print_totals(const struct diff *diff, FILE *out, uint32_t width, bool socket_wide)
{
    struct grid grid = {.keys = 1};
    struct keyset unmeasured = {0};
    grid_text_column(&grid, "Figure", 30);
    value_columns(&grid);
    for (const struct diff_row *row = diff->totals; row < diff->totals + diff->total_count; row++) {
        if (row->socket_wide != socket_wide)
            continue;
        const struct measure *measure = &row->measure;
        const char *name = measure->kind == MEASURE_TIME ? "wall time" : measure->name;
        if (isnan(row->values[OLD].value) && isnan(row->values[NEW].value) && row > diff->totals) {
            keyset_add(&unmeasured, 0, name);
            continue;
        }
        grid_format(&grid, "%s%s%s%s", name, *measure->unit ? " [" : "", measure->unit,
                    *measure->unit ? "]" : "");
        value_cells(&grid, row);
    }
    grid_finish(&grid, out, width,
                socket_wide ? "Socket-wide: all that ran on the sockets, other programs too"
                            : "Whole run");
    SCOPED_STRING names = keyset_joined(&unmeasured, UINT32_MAX);
    if (*names)
        display_paragraph(out, width, "  ", "Unavailable in both: %s", names);
    keyset_free(&unmeasured);
}

static char *remark_on(const struct diff_row *row)
{
    const struct region_node *old = row->nodes[OLD], *new = row->nodes[NEW];
    struct builder text;
    FILE *out = builder_start(&text);
    fputs(row->over_limit ? "over the limit" : "", out);
    if (old && new && old->calls != new->calls)
        fprintf(out, "%s%s calls, was %s", ftell(out) ? "; " : "",
                quantity_count((double)new->calls).text, quantity_count((double)old->calls).text);
    if (old && new &&strcmp(old->name, new->name) != 0)
        fprintf(out, "%swas %s", ftell(out) ? "; " : "", old->name);
    if ((old && old->open) || (new &&new->open))
        fprintf(out, "%sunfinished", ftell(out) ? "; " : "");
    return builder_finish(&text);
}

static void print_regions(const struct diff *diff, FILE *out, uint32_t width, bool all)
{
    struct grid grid = {.keys = 1};
    grid_text_column(&grid, "Region", 20);
    value_columns(&grid);
    grid_text_column(&grid, "Note", 16);
    const uint32_t shown =
        all || diff->region_count < MOST_REGIONS ? diff->region_count : MOST_REGIONS;
    for (uint32_t i = 0; i < shown; i++) {
        SCOPED_STRING path = diff_row_path(diff, &diff->regions[i]);
        SCOPED_STRING remark = remark_on(&diff->regions[i]);
        grid_put(&grid, path);
        value_cells(&grid, &diff->regions[i]);
        grid_put(&grid, remark);
    }
    const struct measure *measure = &diff->chosen.measure;
    const bool time = measure->kind == MEASURE_TIME || measure->kind == MEASURE_SELF;
    SCOPED_STRING name = display_escaped(measure->name, "");
    SCOPED_STRING title = new_string("Regions: %s%s, largest change first", name,
                                     time                       ? " of the slowest thread"
                                     : diff->chosen.socket_wide ? " of whole sockets"
                                                                : "");
    grid_finish(&grid, out, width, title);
    if (shown < diff->region_count)
        fprintf(out, "  The first %u of %u regions; --all lists every one.\n", shown,
                diff->region_count);
}

void diff_print_table(const struct diff *diff, FILE *out, bool all)
{
    const uint32_t width = terminal_width(out);
    print_heading(diff, out, width);
    print_totals(diff, out, width, false);
    print_totals(diff, out, width, true);
    print_regions(diff, out, width, all);
    if (!diff->explanation || diff->verdict == VERDICT_TROUBLE)
        return;
    const bool passed = diff->verdict == VERDICT_PASSED;
    fprintf(out, "\n%s", terminal_colour(passed ? COLOUR_GOOD : COLOUR_BAD));
    display_paragraph(out, width, passed ? "Passed: " : "Regression: ", "%s", diff->explanation);
    fputs(terminal_colour(COLOUR_PLAIN), out);
}
