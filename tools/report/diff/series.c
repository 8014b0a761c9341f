#include "tools/report/diff/series.h"

#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/diff/disturbance.h"
#include "tools/report/diff/turns.h"
#include "tools/report/findings/flaw.h"
#include "tools/report/read/locations.h"

/* Returns the owner of the results. */
static void *read_run(struct results *results, struct report report, const struct catalog_run *run)
{
    void *owner = new_owner();
    report.run = run;
    OWNED_BY(owner)
        results_read(results, &report);
    region_names_forget();
    return owner;
}

static bool note_flaw(struct series *series, const struct results *run)
{
    SCOPED_STRING flaw = run_flaw(run);
    if (flaw && !series->flaw)
        series->flaw = series->other_count || series->flawed
                           ? new_string("%s %s", run->report.run->id, flaw)
                           : new_string("%s", flaw);
    return flaw != NULL;
}

void series_keep_one(struct series *series, struct results *kept, struct report report)
{
    for (;;) {
        void *owner = read_run(kept, report, series->others[--series->other_count]);
        if (report.catalog->failed || !series->other_count || !note_flaw(series, kept))
            return;
        series->flawed++;
        release(owner);
    }
}

struct reading {
    struct series *series;
    struct call_tree *tree;
    const struct measure *measures;
    uint32_t measure_count;
    bool with_disturbance;
};

static void add_value(struct figure *figure, struct value value, double calm, double calls)
{
    const uint32_t at = figure->count++;
    figure->values = grow_array(figure->values, at, sizeof(double));
    figure->undisturbed = grow_array(figure->undisturbed, at, sizeof(double));
    figure->calls = grow_array(figure->calls, at, sizeof(double));
    figure->stretches = grow_array(figure->stretches, at, sizeof(double));
    figure->stretches[at] = 1;
    figure->values[at] = value.number;
    figure->undisturbed[at] = calm;
    figure->calls[at] = calls;
    figure->estimated |= value.estimated;
}

/* False if the run lacks the measure. */
static bool find_own(struct measure *own, const struct overview *overview,
                     const struct measure *measure)
{
    return measure_find(own, overview, measure->socket_wide, measure->name) &&
           strcmp(own->unit, measure->unit) == 0;
}

static void add_measured(struct figure *figure, const struct measure *own,
                         const struct overview *overview, const struct call_path *path,
                         struct disturbance disturbance)
{
    const struct value value = own ? measure_of(own, overview, path) : VALUE_UNKNOWN;
    add_value(figure, value,
              own ? undisturbed(value.number, own, overview, path, disturbance) : NAN,
              path ? (double)path->calls : NAN);
    if (isnan(value.number) && value.excuse.reason && !figure->why_unknown)
        figure->why_unknown = new_string("%s", value.excuse.reason);
    if (path) {
        figure->stretches[figure->count - 1] = turns_stretch(overview, path);
        figure->is_side_by_side |= path->time.known > path->elapsed.threads;
    }
    figure->runs_with++;
}

/* A new array with the position in `tree` of each path of `other`; adds those that are new. */
static uint32_t *merge_paths(struct call_tree *tree, const struct call_tree *other)
{
    SCOPED struct region *regions = new_array(other->count, sizeof *regions);
    for (uint32_t n = 0; n < other->count; n++) {
        const struct call_path *path = &other->paths[n];
        regions[n] = (struct region){
            .name = path->name, .kind = path->kind, .parent = path->parent, .depth = path->depth};
    }
    return call_tree_paths(tree,
                           &(struct thread){.regions = regions, .region_count = other->count});
}

static void add_run(const struct reading *reading, const struct results *run)
{
    struct series *series = reading->series;
    const struct overview *overview = &run->overview;
    struct disturbance disturbance = {.in_series = series->other_count > 0};
    if (reading->with_disturbance) {
        SCOPED void *scratch = new_owner();
        OWNED_BY(scratch)
            disturbance.seconds = fmax(disturbance_of(&run->report), seconds_stolen(overview));
        region_names_forget();
    }
    *APPEND(series->disturbances, series->runs) = disturbance.seconds;
    outcomes_add(&series->outcomes, overview);
    pooled_profile_add(&series->profile, &overview->profile);

    struct measure own;
    for (uint32_t m = 0; m < reading->measure_count; m++)
        add_measured(&series->totals[m],
                     find_own(&own, overview, &reading->measures[m]) ? &own : NULL, overview, NULL,
                     disturbance);
    const bool has_measure = find_own(&own, overview, reading->measures);
    SCOPED uint32_t *positions = merge_paths(reading->tree, &overview->regions);
    for (uint32_t n = 0; n < overview->regions.count; n++) {
        const struct call_path *path = &overview->regions.paths[n];
        reading->tree->paths[positions[n]].open |= path->open;
        add_measured(ELEMENT(series->regions, series->region_count, positions[n]),
                     has_measure ? &own : NULL, overview, path, disturbance);
    }
}

bool series_read(struct series *series, struct results *kept, const struct measure measures[],
                 uint32_t measure_count, bool with_disturbance)
{
    const struct reading reading = {series, &kept->overview.regions, measures, measure_count,
                                    with_disturbance};
    series->totals = new_array(measure_count, sizeof *series->totals);
    note_flaw(series, kept);
    add_run(&reading, kept);
    for (uint32_t i = 0; i < series->other_count; i++) {
        struct results run;
        void *owner = read_run(&run, kept->report, series->others[i]);
        if (kept->report.catalog->failed)
            return false;
        if (note_flaw(series, &run))
            series->flawed++;
        else
            add_run(&reading, &run);
        release(owner);
    }
    pooled_profile_finish(&series->profile);
    /* A run that never entered a region spent nothing there, but has no ratio or level for it. */
    const bool adds_up = measures->kind != MEASURE_METRIC && !measures->socket_wide;
    for (uint32_t n = 0; adds_up && n < series->region_count; n++)
        while (series->regions[n].count < series->runs)
            add_value(&series->regions[n], value_of(0), 0, 0);
    return true;
}

struct value figure_value(const struct figure *figure)
{
    return (struct value){median(figure->values, figure->count), .estimated = figure->estimated};
}

struct sample figure_sample(const struct figure *figure, bool without_disturbance)
{
    if (!figure)
        return (struct sample){0};
    return (struct sample){without_disturbance ? figure->undisturbed : figure->values,
                           figure->count};
}
