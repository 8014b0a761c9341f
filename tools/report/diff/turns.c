#include "tools/report/diff/turns.h"

#include "tools/lib/memory.h"

static const double LEAST_STRETCH = 1.7, LEAST_SECONDS = 0.001, LEAST_SHARE = 0.25;
/* The factors by which the time around may differ from what turns would do to it. */
static const double AGREES = 1.33, MAY_AGREE = 4;

double turns_stretch(const struct overview *overview, const struct call_path *path)
{
    const double covered = fmin(latest_calls_cover(&path->latest), overview->account.time.number);
    const double stretch = covered / path->elapsed.seconds;
    return isfinite(stretch) && stretch >= LEAST_STRETCH ? stretch : 1;
}

static bool has_turns(const struct figure *figure)
{
    return median(figure->stretches, figure->count) > 1;
}

/* Outer regions within the same turns tell nothing. */
static void find_time_around(const struct diff *diff, struct diff_row *row)
{
    for (uint32_t at[SIDES] = {row->paths[OLD]->parent, row->paths[NEW]->parent};
         at[OLD] != NO_PARENT && at[NEW] != NO_PARENT;) {
        bool tells = true;
        for (int side = 0; side < SIDES; side++) {
            const struct figure *outer = &diff->series[side].regions[at[side]];
            row->around[side] = figure_value(outer).number;
            tells &= row->around[side] > 0 && !has_turns(outer);
            at[side] = diff->sides[side].overview.regions.paths[at[side]].parent;
        }
        if (tells)
            return;
    }
    for (int side = 0; side < SIDES; side++)
        row->around[side] = diff->chosen.values[side].number;
}

static struct figure *stretched(const struct figure *figure)
{
    struct figure *copy = new_array(1, sizeof *copy);
    *copy = *figure;
    copy->values = new_array(figure->count, sizeof(double));
    copy->undisturbed = new_array(figure->count, sizeof(double));
    copy->estimated |= has_turns(figure);
    for (uint32_t i = 0; i < figure->count; i++) {
        copy->values[i] = figure->values[i] * figure->stretches[i];
        copy->undisturbed[i] = figure->undisturbed[i] * figure->stretches[i];
    }
    return copy;
}

void turns_weigh(const struct diff *diff, struct diff_row *row)
{
    if (row->measure.kind != MEASURE_TIME || !row->paths[OLD] || !row->paths[NEW])
        return;
    find_time_around(diff, row);
    if (!has_turns(row->figures[OLD]) && !has_turns(row->figures[NEW]))
        return;
    const struct figure *figures[SIDES];
    for (int side = 0; side < SIDES; side++) {
        figures[side] = stretched(row->figures[side]);
        row->covered[side] = figure_value(figures[side]).number;
    }
    const double old = figure_value(row->figures[OLD]).number;
    const double new = figure_value(row->figures[NEW]).number;
    const double by_turns = row->covered[NEW] - row->covered[OLD] - (new - old);
    const double agreement = (row->around[NEW] - row->around[OLD] - (new - old)) / by_turns;
    if (!(fabs(by_turns) >= fmax(LEAST_SECONDS, LEAST_SHARE * fmin(old, new))) || !(agreement > 0))
        return;
    const double off = fmax(agreement, 1 / agreement);
    row->turns = off <= AGREES ? TURNS_COUNTED : off <= MAY_AGREE ? TURNS_POSSIBLE : TURNS_NONE;
    for (int side = 0; row->turns == TURNS_COUNTED && side < SIDES; side++)
        row->figures[side] = figures[side];
}
