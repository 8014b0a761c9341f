/* A comparison, for people and as JSON. */
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/terminal.h"
#include "tools/report/diff/diff.h"
#include "tools/report/render/render.h"

enum { MOST_REGIONS = 30 };

static bool has_repeats(const struct diff *diff)
{
    return diff->series[OLD].runs + diff->series[NEW].runs > SIDES;
}

static void print_gaps(const struct series *series, FILE *out, uint32_t width)
{
    const uint32_t found = series->runs + series->flawed;
    if (found < series->planned)
        display_paragraph(out, width, "     Warning  ", "found only %u of the %u runs", found,
                          series->planned);
    if (series->flawed)
        display_paragraph(out, width, "     Warning  ", "%s left out: run %s",
                          quantity_of(series->flawed, "run is", "runs are").text, series->flaw);
}

static void print_heading(const struct diff *diff, FILE *out, uint32_t width)
{
    static const char *const labels[SIDES] = {"Old  ", "New  "};
    for (int side = 0; side < SIDES; side++) {
        const struct overview *overview = &diff->sides[side].overview;
        SCOPED_STRING extent = overview_extent(overview);
        const struct series *series = &diff->series[side];
        SCOPED_STRING runs =
            series->runs > 1 ? new_string("%u runs, the latest with ", series->runs) : NULL;
        display_paragraph(out, width, labels[side], "%s: %.80s; %s%s",
                          diff->sides[side].report.run->name, overview->command, runs ? runs : "",
                          extent);
        print_gaps(series, out, width);
        SCOPED_STRING alarm = ending_alarm(&overview->ending);
        if (alarm)
            display_paragraph(out, width, "     Failed   ", "%s", alarm);
        const struct findings *findings = &diff->sides[side].findings;
        if (findings->count)
            display_paragraph(out, width, "     Warning  ", "%s%s", findings->items[0].text,
                              findings->count > 1 ? "; its report has more findings" : "");
    }
    if (has_repeats(diff))
        display_paragraph(out, width, "",
                          "Figures are medians, and functions' times are means. A change has its "
                          "%d%% confidence interval, by the " INTERVAL_METHOD ".",
                          CONFIDENCE_PERCENT);
}

static void put_values(struct sheet *sheet, const struct diff *diff, const struct diff_row *row)
{
    const enum quantity_kind kind = row->measure.quantity;
    const bool one_sided = !row->paths[OLD] != !row->paths[NEW];
    const struct value old = row->values[OLD], new = row->values[NEW];
    put_value(sheet, one_sided && !row->paths[OLD] ? VALUE_MEANINGLESS : old, kind, .name = "old",
              .heading = "Old");
    put_value(sheet, one_sided && !row->paths[NEW] ? VALUE_MEANINGLESS : new, kind, .name = "new",
              .heading = "New");
    put_value(sheet, value_of(row->change), QUANTITY_REAL, .name = "change");
    put_value(sheet, value_of(row->interval.low), QUANTITY_REAL, .name = "change_low");
    put_value(sheet, value_of(row->interval.high), QUANTITY_REAL, .name = "change_high");
    put_flag(sheet, old.estimated || new.estimated, .name = "estimated");

    const struct value difference = {new.number - old.number,
                                     .estimated = old.estimated || new.estimated};
    SCOPED_STRING signed_difference =
        new_string("%s%s", difference.number > 0 ? "+" : "", quantity_text(difference, kind).text);
    SCOPED_STRING change = new_string("%+.1f%%", row->change);
    const char *no_change = one_sided            ? diff_row_presence(row)
                            : isnan(row->change) ? "n/a"
                                                 : "from 0";
    put_text(sheet, isnan(difference.number) ? NULL : signed_difference, .heading = "Difference");
    put_text(sheet, isfinite(row->change) ? change : no_change, .heading = "Change");
    SCOPED_STRING interval = diff_row_interval(row);
    if (has_repeats(diff))
        put_text(sheet, interval, .heading = "Interval");
}

static const char *figure_name(const struct measure *measure)
{
    return measure->kind == MEASURE_TIME ? "wall time" : measure->name;
}

static void put_total(struct sheet *sheet, const struct diff *diff, const struct diff_row *row)
{
    const struct measure *measure = &row->measure;
    const char *unit = measure->quantity == QUANTITY_SECONDS       ? "s"
                       : measure->quantity == QUANTITY_NANOSECONDS ? "ns"
                                                                   : measure->unit;
    SCOPED_STRING label =
        new_string(*measure->unit ? "%s [%s]" : "%s%s", figure_name(measure), measure->unit);
    put_text(sheet, label, .heading = "Figure", .least = 30);
    put_text(sheet, measure->name, .name = "name");
    put_text(sheet, *unit ? unit : NULL, .name = "unit");
    put_text(sheet, row->lower_is_worse ? "lower" : "higher", .name = "worse");
    put_flag(sheet, measure->socket_wide, .name = "socket_wide");
    put_values(sheet, diff, row);
}

static void print_totals(struct sheet *sheet, const struct diff *diff, bool socket_wide)
{
    SCOPED_STRING unmeasured = NULL;
    IN_TABLE(sheet, .keys = 1, .title = socket_wide ? "Socket-wide" : "Whole run",
             .about = socket_wide ? "all that ran on the sockets, other programs too" : NULL) {
        for (uint32_t i = 0; i < diff->total_count; i++) {
            const struct diff_row *row = &diff->totals[i];
            if (row->measure.socket_wide != socket_wide)
                continue;
            if (i && isnan(row->values[OLD].number) && isnan(row->values[NEW].number))
                string_append(&unmeasured, ", ", "%s", figure_name(&row->measure));
            else
                IN_ROW(sheet)
                    put_total(sheet, diff, row);
        }
        if (unmeasured)
            put_note(sheet, NULL, "Unavailable in both: %s", unmeasured);
    }
}

static double calls_on(const struct diff_row *row, int side)
{
    const struct figure *figure = row->figures[side];
    return figure ? round(median(figure->calls, figure->count)) : NAN;
}

static char *remark_on(const struct diff *diff, const struct diff_row *row)
{
    const struct call_path *before = row->paths[OLD], *after = row->paths[NEW];
    char *text = row->over_limit  ? new_string("over the limit")
                 : row->undecided ? new_string("undecided")
                                  : NULL;
    for (int side = 0; side < SIDES; side++)
        if (row->figures[side] && row->figures[side]->runs_with < diff->series[side].runs)
            string_append(&text, "; ", "in %u of %u %s runs", row->figures[side]->runs_with,
                          diff->series[side].runs, side == OLD ? "old" : "new");
    if (row->turns != TURNS_NONE)
        string_append(&text, "; ",
                      row->turns == TURNS_COUNTED ? "taken in turns" : "turns may be missing");
    if (before && after && calls_on(row, OLD) != calls_on(row, NEW))
        string_append(&text, "; ", "%s calls, was %s", quantity_count(calls_on(row, NEW)).text,
                      quantity_count(calls_on(row, OLD)).text);
    if (before && after && strcmp(before->name, after->name) != 0)
        string_append(&text, "; ", "was %s", before->name);
    if ((before && before->open) || (after && after->open))
        string_append(&text, "; ", "unfinished");
    return text;
}

static void put_path(struct sheet *sheet, const char *name, const struct call_tree *tree,
                     const struct call_path *path)
{
    if (!path) {
        put_text(sheet, NULL, .name = name);
        return;
    }
    const uint32_t count = path->depth + 1;
    const char **names = new_array(count, sizeof *names);
    for (; path; path = path->parent == NO_PARENT ? NULL : &tree->paths[path->parent])
        names[path->depth] = path->name;
    put_texts(sheet, name, names, count);
}

static void put_region(struct sheet *sheet, const struct diff *diff, const struct diff_row *row)
{
    const struct call_path *before = row->paths[OLD], *after = row->paths[NEW];
    put_text(sheet, diff_row_path(diff, row), .heading = "Region", .least = 20);
    put_text(sheet, row->paths[after ? NEW : OLD]->name, .name = "name");
    put_path(sheet, "old_path", &diff->sides[OLD].overview.regions, before);
    put_path(sheet, "new_path", &diff->sides[NEW].overview.regions, after);
    put_text(sheet, diff_row_presence(row), .name = "presence");
    put_count(sheet, calls_on(row, OLD), .name = "old_calls");
    put_count(sheet, calls_on(row, NEW), .name = "new_calls");
    put_count(sheet, before ? row->figures[OLD]->runs_with : 0, .name = "old_runs");
    put_count(sheet, after ? row->figures[NEW]->runs_with : 0, .name = "new_runs");
    put_flag(sheet, row->over_limit, .name = "over_limit");
    put_flag(sheet, row->undecided, .name = "undecided");
    put_values(sheet, diff, row);
    put_text(sheet, remark_on(diff, row), .heading = "Note", .least = 16);
}

static void write_regions(struct sheet *sheet, const struct diff *diff, bool all)
{
    const uint32_t shown =
        all || diff->region_count < MOST_REGIONS ? diff->region_count : MOST_REGIONS;
    const struct measure *measure = &diff->chosen.measure;
    const bool time = measure->kind == MEASURE_TIME || measure->kind == MEASURE_SELF;
    SCOPED_STRING name = display_escaped(measure->name, "");
    SCOPED_STRING about = new_string("%s%s, largest change first", name,
                                     time                   ? " as it elapsed"
                                     : measure->socket_wide ? " of whole sockets"
                                                            : "");
    IN_TABLE(sheet, .name = "regions", .title = "Regions", .about = about, .keys = 1) {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet)
                put_region(sheet, diff, &diff->regions[i]);
        if (shown < diff->region_count)
            put_note(sheet, NULL, "The first %u of %u regions; --all lists every one.", shown,
                     diff->region_count);
    }
}

void diff_print_json(const struct diff *diff, FILE *out)
{
    static const char *const verdicts[] = {"passed", "regression", "trouble"};
    struct json json = {.out = out};
    struct sheet sheet = json_sheet(&json);
    IN_ROW(&sheet) {
        put_id(&sheet, 1, .name = "schema");
        for (int side = 0; side < SIDES; side++)
            IN_GROUP(&sheet, .name = side == OLD ? "old" : "new") {
                put_text(&sheet, diff->sides[side].report.run->id, .name = "id");
                put_text(&sheet, diff->sides[side].report.run->name, .name = "name");
                const struct series *series = &diff->series[side];
                put_count(&sheet, series->runs, .name = "runs");
                put_count(&sheet,
                          fmax(series->planned, series->runs + series->flawed) - series->runs,
                          .name = "lacking_runs");
            }
        put_text(&sheet, has_repeats(diff) ? INTERVAL_METHOD : NULL, .name = "method");
        put_count(&sheet, has_repeats(diff) ? CONFIDENCE_PERCENT : NAN, .name = "confidence");
        IN_GROUP(&sheet, .name = "metric")
            put_total(&sheet, diff, &diff->chosen);
        put_value(&sheet, value_of(diff->question.limit), QUANTITY_REAL, .name = "limit");
        put_text(&sheet, diff->explanation ? verdicts[diff->verdict] : NULL, .name = "verdict");
        put_text(&sheet, diff->explanation, .name = "explanation");
        put_flag(&sheet, diff->undecided, .name = "undecided");
        put_count(&sheet, diff->runs_needed ? (double)diff->runs_needed : NAN,
                  .name = "runs_needed");
        IN_TABLE(&sheet, .name = "totals")
            for (uint32_t i = 0; i < diff->total_count; i++)
                IN_ROW(&sheet)
                    put_total(&sheet, diff, &diff->totals[i]);
        write_regions(&sheet, diff, true);
        write_function_changes(&sheet, &diff->functions, true);
    }
}

void diff_print_table(const struct diff *diff, FILE *out, bool all)
{
    const uint32_t width = terminal_width(out);
    struct sheet sheet = text_sheet(FORMAT_TABLE, out, width);
    print_heading(diff, out, width);
    print_totals(&sheet, diff, false);
    print_totals(&sheet, diff, true);
    write_regions(&sheet, diff, all);
    write_function_changes(&sheet, &diff->functions, all);
    if (!diff->explanation || diff->verdict == VERDICT_TROUBLE)
        return;
    const bool passed = diff->verdict == VERDICT_PASSED;
    fprintf(out, "\n%s", terminal_colour(passed ? COLOUR_GOOD : COLOUR_BAD));
    display_paragraph(out, width, passed ? "Passed: " : "Regression: ", "%s", diff->explanation);
    fputs(terminal_colour(COLOUR_PLAIN), out);
}
