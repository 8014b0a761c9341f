#include "tools/report/diff/diff.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/report/diff/turns.h"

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
    if (!row->figures[side])
        return VALUE_UNKNOWN;
    if (row->measure.kind == MEASURE_SELF && loses_self_time_to_mpi(diff, side, row->paths[side]))
        return value_unavailable((struct excuse){.reason = "only one run has measured MPI calls"});
    return figure_value(row->figures[side]);
}

static const struct figure *figure_on(const struct diff *diff, int side, uint32_t measure,
                                      const struct diff_row *row)
{
    const struct series *series = &diff->series[side];
    if (row->paths[side])
        return &series->regions[row->paths[side] - diff->sides[side].overview.regions.paths];
    return row->paths[!side] ? NULL : &series->totals[measure];
}

/* `measures[number]` is the row's, and the first is the chosen one. */
static struct diff_row make_row(const struct diff *diff, const struct measure measures[],
                                uint32_t number, const struct call_path *old,
                                const struct call_path *new)
{
    const struct measure *measure = &measures[number];
    struct diff_row row = {.measure = *measure, .paths = {old, new}};
    struct sample samples[SIDES] = {0};
    for (int side = 0; side < SIDES; side++)
        row.figures[side] = figure_on(diff, side, number, &row);
    turns_weigh(diff, &row);
    for (int side = 0; side < SIDES; side++) {
        row.values[side] = value_on(diff, side, &row);
        if (!isnan(row.values[side].number))
            samples[side] = figure_sample(row.figures[side], false);
    }
    row.change = sample_change(samples[OLD], samples[NEW]);
    row.interval = change_interval(samples[OLD], samples[NEW], 1);
    row.lower_is_worse = diff->question.worse && strcmp(measure->name, measures->name) == 0
                             ? diff->question.worse == WORSE_LOWER
                             : measure_is_rate(measure);
    return row;
}

/* A new array of the chosen measure, and then those of the whole run. */
static struct measure *list_measures(const struct diff *diff, struct measure measure,
                                     uint32_t *count)
{
    struct measure *measures = NULL;
    struct keyset seen = {0};
    *APPEND(measures, *count) = measure;
    for (int socket_wide = 0; socket_wide <= 1; socket_wide++)
        for (int side = NEW; side >= OLD; side--)
            for (uint32_t i = 0; measure_at(&measure, &diff->sides[side].overview, socket_wide, i);
                 i++)
                if (keyset_add(&seen, socket_wide, measure.name)->uses == 1 &&
                    measure.kind != MEASURE_SELF && measure.kind != MEASURE_CALLS)
                    *APPEND(measures, *count) = measure;
    return measures;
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
            make_row(diff, &diff->chosen.measure, 0, old, new);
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

static bool has_wanted_regions(const struct diff *diff)
{
    struct text_list names = {0};
    for (uint32_t i = 0; i < diff->region_count; i++)
        for (int side = 0; side < SIDES; side++)
            if (diff->regions[i].paths[side])
                *APPEND(names.items, names.count) = diff->regions[i].paths[side]->name;
    const char *wanted = diff->question.region;
    const char *unmatched = names.count ? pattern_unmatched(wanted, names) : wanted;
    if (unmatched)
        complain("neither run has a region named '%s'; * stands for any text", unmatched);
    return !unmatched;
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
    uint32_t count = 0;
    SCOPED struct measure *measures = list_measures(diff, measure, &count);
    for (int side = 0; side < SIDES; side++)
        if (!series_read(&diff->series[side], &diff->sides[side], measures, count,
                         !isnan(question->limit))) {
            complain("the runs cannot be compared, as not all of them can be read; repeat them");
            return false;
        }
    diff->chosen = make_row(diff, measures, 0, NULL, NULL);
    for (uint32_t m = 1; m < count; m++)
        *APPEND(diff->totals, diff->total_count) = make_row(diff, measures, m, NULL, NULL);
    add_regions(diff);
    if (question->region && !has_wanted_regions(diff))
        return false;
    diff->functions = functions_compare((const struct profile *[]){
        &diff->series[OLD].profile.profile, &diff->series[NEW].profile.profile});
    if (!isnan(question->limit))
        diff_judge(diff);
    return true;
}

static const struct catalog_run *run_at(const struct diff *diff, int side, uint32_t number)
{
    return number ? diff->series[side].others[number - 1] : diff->sides[side].report.run;
}

const char *diff_shared_run(const struct diff *diff)
{
    for (uint32_t o = 0; o <= diff->series[OLD].other_count; o++)
        for (uint32_t n = 0; n <= diff->series[NEW].other_count; n++) {
            const struct catalog_run *old = run_at(diff, OLD, o), *new = run_at(diff, NEW, n);
            if (old->start_unix_ns == new->start_unix_ns && strcmp(old->id, new->id) == 0)
                return old->id;
        }
    return NULL;
}

char *diff_row_path(const struct diff *diff, const struct diff_row *row)
{
    const int side = row->paths[NEW] ? NEW : OLD;
    const struct call_path *path = row->paths[side];
    char *text = new_string("%s%s", path->name, region_kind_suffix(path->kind));
    while (path->parent != NO_PARENT) {
        path = &diff->sides[side].overview.regions.paths[path->parent];
        SCOPED_STRING inner = text;
        text = new_string("%s/%s", path->name, inner);
    }
    return text;
}

char *diff_row_interval(const struct diff_row *row)
{
    const struct interval interval = row->interval;
    return isfinite(interval.low + interval.high)
               ? new_string("%+.1f%% to %+.1f%%", interval.low, interval.high)
               : NULL;
}

const char *diff_row_presence(const struct diff_row *row)
{
    return !row->paths[OLD] ? "came" : !row->paths[NEW] ? "went" : "both";
}
