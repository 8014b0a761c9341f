#include "tools/report/diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/report/findings/flaw.h"

static const char *const SIDE_NAMES[SIDES] = {"old", "new"};

static bool find_on_either(const struct diff *diff, bool socket_wide, struct measure *measure)
{
    return measure_find(measure, &diff->sides[NEW].overview, socket_wide, diff->question.measure) ||
           measure_find(measure, &diff->sides[OLD].overview, socket_wide, diff->question.measure);
}

/* As when one run is from before MPI's calls were measured by default. */
static bool has_mpi_alone(const struct diff *diff, int side)
{
    return diff->sides[side].overview.mpi.processes && !diff->sides[!side].overview.mpi.processes;
}

/* The other run has the region's own calls of MPI in its self time. */
static bool loses_self_time_to_mpi(const struct diff *diff, int side, const struct call_path *path)
{
    const struct call_tree *tree = &diff->sides[side].overview.regions;
    for (uint32_t n = 0; path && has_mpi_alone(diff, side) && n < tree->count; n++)
        if (tree->paths[n].kind == REGION_MPI && tree->paths[n].parent == path - tree->paths)
            return true;
    return false;
}

static struct value value_on(const struct diff *diff, int side, const struct diff_row *row)
{
    const struct overview *overview = &diff->sides[side].overview;
    const struct call_path *path = row->paths[side];
    struct measure measure;
    if ((!path && row->paths[!side]) ||
        !measure_find(&measure, overview, row->measure.socket_wide, row->measure.name) ||
        strcmp(measure.unit, row->measure.unit) != 0)
        return VALUE_UNKNOWN;
    if (measure.kind == MEASURE_SELF && loses_self_time_to_mpi(diff, side, path))
        return value_unavailable((struct excuse){.reason = "only one run has measured MPI calls"});
    return measure_of(&measure, overview, path);
}

static struct diff_row make_row(const struct diff *diff, const struct measure *measure,
                                const struct call_path *old, const struct call_path *new)
{
    struct diff_row row = {.measure = *measure, .paths = {old, new}};
    for (int side = 0; side < SIDES; side++)
        row.values[side] = value_on(diff, side, &row);
    const double before = row.values[OLD].number, after = row.values[NEW].number;
    row.change = before == after ? 0 : 100 * (after - before) / fabs(before);
    row.lower_is_worse =
        diff->question.worse && strcmp(measure->name, diff->chosen.measure.name) == 0
            ? diff->question.worse == WORSE_LOWER
            : measure_is_rate(measure);
    return row;
}

static void add_totals(struct diff *diff, bool socket_wide)
{
    struct keyset seen = {0};
    struct measure measure;
    for (int side = NEW; side >= OLD; side--) {
        for (uint32_t i = 0; measure_at(&measure, &diff->sides[side].overview, socket_wide, i);
             i++) {
            const struct diff_row row = make_row(diff, &measure, NULL, NULL);
            if (keyset_add(&seen, 0, measure.name)->uses == 1 && measure.kind != MEASURE_SELF &&
                measure.kind != MEASURE_CALLS)
                *APPEND(diff->totals, diff->total_count) = row;
        }
    }
}

static void add_region(struct diff *diff, const struct call_path *old, const struct call_path *new)
{
    const char *pattern = diff->question.region;
    /* Such calls have not come or gone, but were not measured. */
    if ((old && old->kind == REGION_MPI && has_mpi_alone(diff, OLD)) ||
        (new &&new->kind == REGION_MPI &&has_mpi_alone(diff, NEW)))
        return;
    if (!pattern || (old && pattern_matches(pattern, old->name)) ||
        (new &&pattern_matches(pattern, new->name)))
        *APPEND(diff->regions, diff->region_count) =
            make_row(diff, &diff->chosen.measure, old, new);
}

/* Only for the order: what came or went weighs its whole value. */
static double size_of(const struct diff_row *row)
{
    const double before = row->paths[OLD] ? row->values[OLD].number : 0;
    const double after = row->paths[NEW] ? row->values[NEW].number : 0;
    return fmax(fabs(after - before), -1);
}

static int largest_first(const void *left, const void *right)
{
    const double a = size_of(left), b = size_of(right);
    return ORDER(b, a);
}

static void add_regions(struct diff *diff)
{
    const struct call_tree *old = &diff->sides[OLD].overview.regions;
    const struct call_tree *new = &diff->sides[NEW].overview.regions;
    uint32_t *matches = diff_match(old, new);
    bool *matched = new_array(new->count, sizeof *matched);
    for (uint32_t n = 0; n < old->count; n++) {
        add_region(diff, &old->paths[n], matches[n] == NO_PATH ? NULL : &new->paths[matches[n]]);
        if (matches[n] != NO_PATH)
            matched[matches[n]] = true;
    }
    for (uint32_t n = 0; n < new->count; n++)
        if (!matched[n])
            add_region(diff, NULL, &new->paths[n]);
    if (diff->region_count)
        qsort(diff->regions, diff->region_count, sizeof *diff->regions, largest_first);
}

static double worsening(const struct diff_row *row)
{
    return row->lower_is_worse ? -row->change : row->change;
}

static char *subject_of(const struct diff *diff, const struct diff_row *row)
{
    if (row == &diff->chosen)
        return new_string("the run's %s",
                          row->measure.kind == MEASURE_TIME ? "wall time" : row->measure.name);
    return new_string("%s of '%s'", row->measure.name, diff_row_path(diff, row));
}

/* A new string that says why the runs cannot be judged, or null. */
static char *find_trouble(const struct diff *diff, const struct diff_row rows[], uint32_t count)
{
    for (int side = 0; side < SIDES; side++) {
        SCOPED_STRING flaw = run_flaw(&diff->sides[side]);
        if (flaw)
            return new_string("the %s run %s", SIDE_NAMES[side], flaw);
        for (uint32_t i = 0; i < count; i++) {
            if (!isnan(rows[i].values[side].number))
                continue;
            return new_string("%s was not measured in the %s run; choose another --metric or "
                              "--region, or see `perfrt report` for the cause",
                              subject_of(diff, &rows[i]), SIDE_NAMES[side]);
        }
    }
    return NULL;
}

static void judge(struct diff *diff)
{
    /* So that a change of exactly the limit passes, however it was rounded. */
    static const double ROUNDING = 1e-9;
    struct diff_row *rows = diff->question.region ? diff->regions : &diff->chosen, *worst = rows;
    const uint32_t count = diff->question.region ? diff->region_count : 1;
    if ((diff->explanation = find_trouble(diff, rows, count))) {
        diff->verdict = VERDICT_TROUBLE;
        return;
    }
    for (struct diff_row *row = rows; row < rows + count; row++) {
        row->over_limit = worsening(row) > diff->question.limit + ROUNDING;
        if (worsening(row) > worsening(worst))
            worst = row;
    }
    diff->verdict = worst->over_limit ? VERDICT_REGRESSION : VERDICT_PASSED;
    SCOPED_STRING subject = subject_of(diff, worst);
    SCOPED_STRING share = new_string(" (%+.1f%%)", worst->change);
    diff->explanation = new_string("%s went from %s to %s%s%s%s; it may %s by %g%%", subject,
                                   quantity_text(worst->values[OLD], worst->measure.quantity).text,
                                   quantity_text(worst->values[NEW], worst->measure.quantity).text,
                                   *worst->measure.unit ? " " : "", worst->measure.unit,
                                   isfinite(worst->change) ? share : "",
                                   worst->lower_is_worse ? "fall" : "rise", diff->question.limit);
}

bool diff_asks_about_sockets(const struct diff *diff)
{
    struct measure measure;
    return !find_on_either(diff, false, &measure) && find_on_either(diff, true, &measure);
}

bool diff_compare(struct diff *diff)
{
    const struct diff_question *question = &diff->question;
    const bool socket_wide = diff_asks_about_sockets(diff);
    struct measure measure;
    if (!find_on_either(diff, socket_wide, &measure)) {
        complain("neither run has an event or metric '%s'; choose one of %s", question->measure,
                 measure_names(&diff->sides[NEW].overview, true));
        return false;
    }
    diff->chosen.measure = measure;
    diff->chosen = make_row(diff, &measure, NULL, NULL);
    add_totals(diff, false);
    add_totals(diff, true);
    add_regions(diff);
    if (question->region && !diff->region_count) {
        complain("neither run has a region named '%s'; * stands for any text", question->region);
        return false;
    }
    diff->functions = functions_compare((const struct profile *[]){
        &diff->sides[OLD].overview.profile, &diff->sides[NEW].overview.profile});
    if (!isnan(question->limit))
        judge(diff);
    return true;
}

char *diff_row_path(const struct diff *diff, const struct diff_row *row)
{
    const int side = row->paths[NEW] ? NEW : OLD;
    const struct call_path *path = row->paths[side];
    char *text = new_string("%s%s", path->name, path->kind == REGION_PROCESS_WIDE ? " (all)" : "");
    while (path->parent != NO_PARENT) {
        path = &diff->sides[side].overview.regions.paths[path->parent];
        SCOPED_STRING inner = text;
        text = new_string("%s/%s", path->name, inner);
    }
    return text;
}

const char *diff_row_presence(const struct diff_row *row)
{
    return !row->paths[OLD] ? "came" : !row->paths[NEW] ? "went" : "both";
}
