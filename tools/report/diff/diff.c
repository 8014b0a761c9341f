#include "tools/report/diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/diff/match.h"
#include "tools/report/diff/sockets.h"
#include "tools/report/pattern.h"

static const char *const SIDE_NAMES[SIDES] = {"old", "new"};

/* Figures of runs that lack different ranks do not compare. */
static bool lacks_ranks(const struct overview *overview)
{
    const struct rank_ranges missing = rank_roll_missing(&overview->findings.roll);
    free(missing.items);
    return missing.count;
}

static bool find_on(const struct diff *diff, int side, bool socket_wide, const char *name,
                    struct measure *measure)
{
    return socket_wide ? socket_measure_find(measure, &diff->sockets[side], name)
                       : measure_find(measure, &diff->overviews[side], name);
}

static bool find_on_either(const struct diff *diff, bool socket_wide, struct measure *measure)
{
    return find_on(diff, NEW, socket_wide, diff->question.measure, measure) ||
           find_on(diff, OLD, socket_wide, diff->question.measure, measure);
}

static struct count value_on(const struct diff *diff, int side, const struct diff_row *row)
{
    const struct overview *overview = &diff->overviews[side];
    const struct region_node *node = row->nodes[side];
    struct measure measure;
    if ((!node && row->nodes[!side]) ||
        !find_on(diff, side, row->socket_wide, row->measure.name, &measure) ||
        strcmp(measure.unit, row->measure.unit) != 0)
        return (struct count){NAN, 1};
    if (row->socket_wide)
        return socket_measure_of(&measure, &diff->sockets[side], node);
    return node ? measure_of_region(&measure, overview, node) : measure_of_run(&measure, overview);
}

static struct diff_row make_row(const struct diff *diff, const struct measure *measure,
                                bool socket_wide, const struct region_node *old,
                                const struct region_node *new)
{
    struct diff_row row = {.measure = *measure, .nodes = {old, new}, .socket_wide = socket_wide};
    for (int side = 0; side < SIDES; side++)
        row.values[side] = value_on(diff, side, &row);
    const double before = row.values[OLD].value, after = row.values[NEW].value;
    row.change = before == after ? 0 : 100 * (after - before) / fabs(before);
    row.lower_is_worse =
        diff->question.worse && strcmp(measure->name, diff->chosen.measure.name) == 0
            ? diff->question.worse == WORSE_LOWER
            : measure_is_rate(measure);
    return row;
}

static void add_totals(struct diff *diff)
{
    struct keyset seen = {0};
    struct measure measure;
    for (int side = NEW; side >= OLD; side--) {
        for (uint32_t i = 0; measure_at(&measure, &diff->overviews[side], i); i++) {
            const struct diff_row row = make_row(diff, &measure, false, NULL, NULL);
            if (keyset_add(&seen, 0, measure.name)->uses == 1 && measure.kind != MEASURE_SELF &&
                measure.kind != MEASURE_CALLS)
                *APPEND(diff->totals, diff->total_count) = row;
        }
    }
    keyset_free(&seen);
}

static void add_socket_totals(struct diff *diff)
{
    struct keyset seen = {0};
    struct measure measure;
    for (int side = NEW; side >= OLD; side--)
        for (uint32_t i = 0; socket_measure_at(&measure, &diff->sockets[side], i); i++)
            if (keyset_add(&seen, 0, measure.name)->uses == 1)
                *APPEND(diff->totals, diff->total_count) =
                    make_row(diff, &measure, true, NULL, NULL);
    keyset_free(&seen);
}

static void add_region(struct diff *diff, const struct region_node *old,
                       const struct region_node *new)
{
    const char *pattern = diff->question.region;
    if (!pattern || (old && pattern_matches(pattern, old->name)) ||
        (new &&pattern_matches(pattern, new->name)))
        *APPEND(diff->regions, diff->region_count) =
            make_row(diff, &diff->chosen.measure, diff->chosen.socket_wide, old, new);
}

/* Only for the order: what came or went weighs its whole value. */
static double size_of(const struct diff_row *row)
{
    const double before = row->nodes[OLD] ? row->values[OLD].value : 0;
    const double after = row->nodes[NEW] ? row->values[NEW].value : 0;
    return fmax(fabs(after - before), -1);
}

static int largest_first(const void *left, const void *right)
{
    const double a = size_of(left), b = size_of(right);
    return (a < b) - (a > b);
}

static void add_regions(struct diff *diff)
{
    const struct region_tree *old = &diff->overviews[OLD].regions;
    const struct region_tree *new = &diff->overviews[NEW].regions;
    uint32_t *matches = diff_match(old, new);
    bool *matched = new_array(new->count, sizeof *matched);
    for (uint32_t n = 0; n < old->count; n++) {
        add_region(diff, &old->nodes[n], matches[n] == NO_MATCH ? NULL : &new->nodes[matches[n]]);
        if (matches[n] != NO_MATCH)
            matched[matches[n]] = true;
    }
    for (uint32_t n = 0; n < new->count; n++)
        if (!matched[n])
            add_region(diff, NULL, &new->nodes[n]);
    if (diff->region_count)
        qsort(diff->regions, diff->region_count, sizeof *diff->regions, largest_first);
    free(matched);
    free(matches);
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
    SCOPED_STRING path = diff_row_path(diff, row);
    return new_string("%s of '%s'", row->measure.name, path);
}

/* A new string that says why the runs cannot be judged, or null. */
static char *find_trouble(const struct diff *diff, const struct diff_row rows[], uint32_t count)
{
    for (int side = 0; side < SIDES; side++) {
        const struct overview *overview = &diff->overviews[side];
        if (overview->all.time.unknown || lacks_ranks(overview))
            return new_string("the %s run is incomplete: a process was killed, still runs or left "
                              "no record; repeat the run",
                              SIDE_NAMES[side]);
        for (uint32_t i = 0; i < count; i++) {
            if (!isnan(rows[i].values[side].value))
                continue;
            SCOPED_STRING subject = subject_of(diff, &rows[i]);
            return new_string("%s was not measured in the %s run; choose another --metric or "
                              "--region, or see `perfrt report` for the cause",
                              subject, SIDE_NAMES[side]);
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
                                   measure_text(&worst->measure, worst->values[OLD]).text,
                                   measure_text(&worst->measure, worst->values[NEW]).text,
                                   *worst->measure.unit ? " " : "", worst->measure.unit,
                                   isfinite(worst->change) ? share : "",
                                   worst->lower_is_worse ? "fall" : "rise", diff->question.limit);
}

bool diff_asks_about_sockets(const struct diff *diff)
{
    struct measure measure;
    return !find_on_either(diff, false, &measure) && find_on_either(diff, true, &measure);
}

static char *names_on_offer(const struct diff *diff)
{
    SCOPED_STRING of_threads = measure_names(&diff->overviews[NEW]);
    struct builder list;
    FILE *out = builder_start(&list);
    struct measure measure;
    fputs(of_threads, out);
    for (uint32_t i = 0; socket_measure_at(&measure, &diff->sockets[NEW], i); i++)
        fprintf(out, ", %s", measure.name);
    return builder_finish(&list);
}

bool diff_compare(struct diff *diff)
{
    const struct diff_question *question = &diff->question;
    const bool socket_wide = diff_asks_about_sockets(diff);
    struct measure measure;
    if (!find_on_either(diff, socket_wide, &measure)) {
        SCOPED_STRING names = names_on_offer(diff);
        complain("neither run has '%s'; choose one of %s", question->measure, names);
        return false;
    }
    diff->chosen.measure = measure;
    diff->chosen = make_row(diff, &measure, socket_wide, NULL, NULL);
    add_totals(diff);
    add_socket_totals(diff);
    add_regions(diff);
    if (question->region && !diff->region_count) {
        complain("neither run has a region named '%s'; * stands for any text", question->region);
        return false;
    }
    if (!isnan(question->limit))
        judge(diff);
    return true;
}

char *diff_row_path(const struct diff *diff, const struct diff_row *row)
{
    const int side = row->nodes[NEW] ? NEW : OLD;
    const struct region_node *node = row->nodes[side];
    char *path = new_string("%s%s", node->name, node->kind == REGION_PROCESS_WIDE ? " (all)" : "");
    while (node->parent != NO_PARENT) {
        node = &diff->overviews[side].regions.nodes[node->parent];
        SCOPED_STRING inner = path;
        path = new_string("%s/%s", node->name, inner);
    }
    return path;
}

const char *diff_row_presence(const struct diff_row *row)
{
    return !row->nodes[OLD] ? "came" : !row->nodes[NEW] ? "went" : "both";
}

void diff_free(struct diff *diff)
{
    for (int side = 0; side < SIDES; side++) {
        overview_free(&diff->overviews[side]);
        node_results_free(&diff->sockets[side]);
    }
    free(diff->totals);
    free(diff->regions);
    free(diff->explanation);
}
