/* Divides a run's wall time: by activity, by region, and by function, MPI site and wait. */
#include <string.h>

#include "tools/report/read/choice.h"
#include "tools/report/scaling/study.h"

/* Of the run: smaller pieces are not kept. */
static const double LEAST_SHARE = 0.001;

struct cutting {
    const struct overview *overview;
    struct study_run *run;
    struct keyset names;
    struct sum {
        double time, variance;
    } * sums; /* by id in `names` */
    uint32_t count;
    double ended_early; /* of the time in MPI: ranks that were done before the last */
};

static void add(struct cutting *cutting, enum piece_kind kind, const char *name, struct sum part)
{
    const uint32_t id = keyset_add(&cutting->names, kind, name)->id;
    struct sum *sum = ELEMENT(cutting->sums, cutting->count, id);
    sum->time += part.time;
    sum->variance += part.variance;
}

static void add_time(struct cutting *cutting, enum piece_kind kind, const char *name, double time)
{
    add(cutting, kind, name, (struct sum){.time = time});
}

static void split_by_activity(struct cutting *cutting)
{
    const struct efficiencies *all = &cutting->overview->efficiencies;
    struct study_run *run = cutting->run;
    struct value *split = run->split;
    const struct value parallel = all->run.factors[EFFICIENCY_PARALLEL];
    const double time = run->figures[FIGURE_TIME].number;
    if (parallel.meaningless && run_cpus(run) == 1) {
        split[RANK_USEFUL] = value_of(time);
        return;
    }
    if (isnan(parallel.number)) {
        for (enum rank_part p = 0; p < RANK_PARTS; p++)
            split[p] = value_unavailable(
                parallel.meaningless ? (struct excuse){.reason = "it has neither MPI nor OpenMP"}
                                     : parallel.excuse);
        return;
    }
    const bool has_mpi = !all->run.factors[EFFICIENCY_MPI].meaningless;
    const double window = fmin(time, all->run.elapsed.number);
    double covered = 0;
    for (const struct rank_time *rank = all->ranks; rank < all->ranks + all->rank_count; rank++)
        for (enum rank_part p = 0; p < RANK_START_AND_END; p++) {
            if (has_mpi && rank->rank < 0)
                continue;
            const double seconds = rank->parts[p].number * rank->threads / run_cpus(run);
            split[p].number += seconds;
            split[p].estimated |= rank->parts[p].estimated;
            covered += seconds;
        }
    const double uncovered = fmax(0, window - covered);
    split[has_mpi ? RANK_MPI : RANK_OPENMP_IDLE].number += uncovered;
    cutting->ended_early = has_mpi ? uncovered : 0;
    split[RANK_START_AND_END].number = fmax(0, time - covered - uncovered);
}

/* Each without the regions within it, but with its calls of MPI and its constructs. A reset
 * leaves unknown what remains of a region, and it is then no piece. */
static void cut_regions(struct cutting *cutting)
{
    const struct call_tree *tree = &cutting->overview->regions;
    SCOPED const struct call_path **innermost = new_array(tree->count, sizeof(struct call_path *));
    for (uint32_t n = 0; n < tree->count; n++) {
        const struct call_path *path = &tree->paths[n];
        const struct call_path *outer = innermost[n] =
            path->parent == NO_PARENT ? NULL : innermost[path->parent];
        if (!region_kind_is_marked(path->kind) && path->kind != REGION_CALL)
            continue;
        const double at_once =
            fmax(cutting->run->ranks, fmin((double)path->time.known, run_cpus(cutting->run)));
        innermost[n] = path;
        add_time(cutting, PIECE_REGION, path->name, path->time.sum.number / at_once);
        if (outer)
            add_time(cutting, PIECE_REGION, outer->name,
                     outer->was_reset || path->was_reset ? NAN : -path->time.sum.number / at_once);
    }
}

static double site_time(const struct mpi_row *row)
{
    return pattern_matches("MPI_Init*,MPI_Finalize,MPI_Session_init,MPI_Session_finalize",
                           row->call)
               ? 0
               : fmax(0, row->time.sum.number - row->aside);
}

/* A call may hold up other threads too, so the sites share what the efficiencies count as MPI. */
static void cut_mpi(struct cutting *cutting)
{
    const struct mpi_calls *calls = &cutting->overview->mpi;
    double all = 0;
    for (uint32_t r = 0; r < calls->row_count; r++)
        all += site_time(&calls->rows[r]);
    const double in_mpi = cutting->run->split[RANK_MPI].number - cutting->ended_early;
    const double scale = isnan(in_mpi) ? 1.0 / cutting->run->ranks : in_mpi / all;
    for (uint32_t r = 0; all > 0 && r < calls->row_count; r++) {
        SCOPED_STRING name = mpi_row_phrase(&calls->rows[r]);
        add_time(cutting, PIECE_MPI, name, scale * site_time(&calls->rows[r]));
    }
    add_time(cutting, PIECE_WAITING, "MPI_Finalize", cutting->ended_early);
}

static void cut_waiting(struct cutting *cutting)
{
    const struct construct_list *list = &cutting->overview->constructs;
    double all = 0;
    for (uint32_t c = 0; c < list->count; c++)
        all += fmax(0, list->items[c].waiting.number);
    for (uint32_t c = 0; all > 0 && c < list->count; c++)
        add_time(cutting, PIECE_WAITING, list->items[c].name,
                 cutting->run->split[RANK_OPENMP_WAITING].number *
                     fmax(0, list->items[c].waiting.number) / all);
}

enum activity_of_code { CODE_WAITS, CODE_IS_SERIAL, CODE_IS_IN_TEAM };

static enum activity_of_code activity_of(const struct profile *profile,
                                         const struct region_part *part)
{
    const struct sampled_library *library =
        function_library(profile, &profile->functions[part->function]);
    if (!library || pattern_matches("libgomp*,libomp*,libiomp*,libnvomp*", library->name))
        return CODE_WAITS;
    enum activity_of_code activity = CODE_IS_SERIAL;
    for (uint32_t n = part->region; n; n = profile->nodes[n].parent) {
        const enum region_kind kind = profile->nodes[n].region_kind;
        if (kind == REGION_MPI)
            return CODE_WAITS;
        if (kind == REGION_OPENMP || kind == REGION_OPENMP_TASKS)
            activity = CODE_IS_IN_TEAM;
    }
    return activity;
}

/* What runs outside constructs is charged with the workers that it leaves idle. */
static void cut_functions(struct cutting *cutting)
{
    const struct profile *profile = &cutting->overview->profile;
    const struct value *split = cutting->run->split;
    const double cpus = run_cpus(cutting->run), idle = fmax(0, split[RANK_OPENMP_IDLE].number);
    const struct region_part *const end = profile->parts + profile->part_count;
    double serial = 0, all = 0;
    for (const struct region_part *part = profile->parts; part < end; part++)
        serial += activity_of(profile, part) == CODE_IS_SERIAL ? part->self.time / cpus : 0;
    const double charged = fmin(idle, serial * (cutting->run->threads - 1));
    for (const struct region_part *part = profile->parts; part < end; part++) {
        const enum activity_of_code activity = activity_of(profile, part);
        if (activity == CODE_WAITS || !part->self.samples)
            continue;
        const struct sampled_function *function = &profile->functions[part->function];
        const double weight = activity == CODE_IS_SERIAL && serial > 0 ? 1 + charged / serial : 1;
        const double time = weight * part->self.time / cpus;
        SCOPED_STRING name =
            function->kind == FUNCTION_UNNAMED
                ? new_string("(unnamed code of %s)", function_library(profile, function)->name)
                : new_string("%s", function->bare_name);
        add(cutting, PIECE_FUNCTION, name,
            (struct sum){time, time * time / (double)part->self.samples});
        all += time;
    }
    /* Samples do not say whether they came before MPI's start, but no more than this fit after. */
    const double outside = fmax(0, all - split[RANK_USEFUL].number - idle);
    add_time(cutting, PIECE_IDLE, "", idle);
    add_time(cutting, PIECE_IDLE_LEFT, "", idle - charged);
    add_time(cutting, PIECE_START_AND_END, "", split[RANK_START_AND_END].number);
    add_time(cutting, PIECE_START_AND_END_LEFT, "", split[RANK_START_AND_END].number - outside);
}

void pieces_find(struct study *study, struct study_run *run, const struct overview *overview)
{
    struct cutting cutting = {.overview = overview, .run = run};
    SCOPED void *owner = new_owner();
    run->has_profile = overview->profile.samples && !overview->profile.problems.count &&
                       !overview->profile.is_damaged;
    OWNED_BY(owner) {
        split_by_activity(&cutting);
        cut_regions(&cutting);
        cut_mpi(&cutting);
        cut_waiting(&cutting);
        cut_functions(&cutting);
    }
    for (uint32_t i = 0; i < cutting.count; i++) {
        const struct key *name = cutting.names.keys[i];
        if (cutting.sums[i].time >= LEAST_SHARE * run->figures[FIGURE_TIME].number)
            *APPEND(run->pieces, run->piece_count) =
                (struct piece){keyset_add(&study->pieces, name->scope, name->text)->id,
                               (float)cutting.sums[i].time, (float)cutting.sums[i].variance};
    }
}
