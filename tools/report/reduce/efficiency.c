#include "tools/report/reduce/efficiency.h"

#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/reduce/spending.h"

/* Of the CPUs' time: what threads outside the model may use, and by what sums may be off. */
static const double MOST_FOREIGN = 0.05, TOLERANCE = 0.02;

static const struct {
    const char *name, *label;
    uint32_t depth;
} factors[EFFICIENCY_FACTORS] = {
    [EFFICIENCY_PARALLEL] = {"parallel", "Parallel efficiency", 0},
    [EFFICIENCY_MPI] = {"mpi", "MPI", 1},
    [EFFICIENCY_LOAD_BALANCE] = {"load_balance", "MPI load balance", 2},
    [EFFICIENCY_COMMUNICATION] = {"communication", "MPI communication", 2},
    [EFFICIENCY_OPENMP] = {"openmp", "OpenMP", 1},
    [EFFICIENCY_OPENMP_SERIAL] = {"openmp_serial", "OpenMP serial part", 2},
    [EFFICIENCY_OPENMP_LOAD_BALANCE] = {"openmp_load_balance", "OpenMP load balance", 2},
    [EFFICIENCY_OPENMP_SCHEDULING] = {"openmp_scheduling", "OpenMP scheduling", 2},
};

const char *efficiency_label(enum efficiency_factor factor)
{
    return factors[factor].label;
}

const char *efficiency_name(enum efficiency_factor factor)
{
    return factors[factor].name;
}

uint32_t efficiency_depth(enum efficiency_factor factor)
{
    return factors[factor].depth;
}

enum efficiency_factor efficiency_worst(const struct efficiency *efficiency)
{
    enum efficiency_factor worst = EFFICIENCY_PARALLEL;
    double most = 0;
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
        if (efficiency->savings[f].number > most) {
            most = efficiency->savings[f].number;
            worst = f;
        }
    return worst;
}

/* One process's, as sums of one. */
static struct efficiency_sums sums_of(const struct spent *spent, double threads)
{
    const double alone = spent->elapsed - spent->spans - spent->mpi_outside;
    const double in_teams = spent->spans + spent->joined - spent->waiting - spent->mpi_inside;
    const double idle = (threads - 1) * spent->elapsed - spent->joined + spent->held;
    const double waiting = spent->waiting - spent->held;
    const double outside_mpi = spent_outside_mpi(spent);
    struct efficiency_sums sums = {
        .processes = 1,
        .threads = threads,
        .capacity = threads * spent->elapsed,
        .elapsed = spent->elapsed,
        .useful = fmax(0, alone) + fmax(0, in_teams),
        .mpi = spent->mpi_outside + spent->mpi_inside,
        .idle = fmax(0, idle),
        .imbalance = fmax(0, waiting - spent->common_waiting),
        .scheduling = fmin(waiting, spent->common_waiting),
        .outside_mpi = threads * fmax(0, outside_mpi),
        .estimated = spent->estimated,
    };
    if (fmin(alone * threads, fmin(in_teams, idle)) < -TOLERANCE * sums.capacity)
        sums.problem = "the calls and constructs within take longer than the whole";
    /* Workers that wait for an MPI call would not be helped by more constructs. */
    const double for_mpi = threads * (spent->mpi_outside + spent->stalled) - sums.mpi;
    const double serial = fmax(0, sums.idle - for_mpi);
    sums.most[EFFICIENCY_PARALLEL] = sums.outside_mpi / threads;
    sums.most[EFFICIENCY_OPENMP_SERIAL] = (sums.outside_mpi - serial) / threads;
    sums.most[EFFICIENCY_OPENMP_LOAD_BALANCE] = (sums.outside_mpi - sums.imbalance) / threads;
    sums.most[EFFICIENCY_OPENMP_SCHEDULING] = (sums.outside_mpi - sums.scheduling) / threads;
    return sums;
}

/* Ranks run side by side. Other programs follow one another, or have no figure. */
static void sums_add(struct efficiency_sums *sums, const struct efficiency_sums *part, bool is_rank)
{
    sums->processes++;
    sums->threads += part->threads;
    sums->capacity += part->capacity;
    sums->useful += part->useful;
    sums->mpi += part->mpi;
    sums->idle += part->idle;
    sums->imbalance += part->imbalance;
    sums->scheduling += part->scheduling;
    sums->outside_mpi += part->outside_mpi;
    sums->elapsed = is_rank ? fmax(sums->elapsed, part->elapsed) : sums->elapsed + part->elapsed;
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++)
        sums->most[f] =
            is_rank ? fmax(sums->most[f], part->most[f]) : sums->most[f] + part->most[f];
    sums->problem = sums->problem ? sums->problem : part->problem;
    sums->estimated |= part->estimated;
}

/* A copy that outlives the process. */
static struct excuse keep_excuse(struct efficiencies *all, struct excuse excuse)
{
    if (excuse.reason)
        excuse.reason = keyset_add(&all->texts, 0, excuse.reason)->text;
    return excuse;
}

static void add_rank_time(struct efficiencies *all, const struct process *process,
                          const struct spending *spending, const struct efficiency_sums *sums)
{
    const double threads = spending->threads, elapsed = spending->whole.elapsed;
    const double in_mpi = elapsed - sums->outside_mpi / threads;
    const double waiting = (sums->imbalance + sums->scheduling) / threads;
    const double seconds[RANK_PARTS] = {
        [RANK_USEFUL] = sums->useful / threads,
        [RANK_MPI] = in_mpi,
        [RANK_OPENMP_WAITING] = waiting,
        [RANK_OPENMP_IDLE] = threads > 1 ? elapsed - sums->useful / threads - in_mpi - waiting : 0,
        [RANK_START_AND_END] = process->time - elapsed,
    };
    const struct excuse problem = spending->problem.reason
                                      ? keep_excuse(all, spending->problem)
                                      : (struct excuse){.reason = sums->problem};
    struct rank_time *rank = APPEND(all->ranks, all->rank_count);
    *rank =
        (struct rank_time){process->header.rank, process->header.pid, .threads = spending->threads};
    for (enum rank_part p = 0; p < RANK_PARTS; p++)
        rank->parts[p] = problem.reason ? value_unavailable(problem)
                                        : (struct value){fmax(0, seconds[p]),
                                                         .estimated = sums->estimated &&
                                                                      p != RANK_START_AND_END};
}

static void add_regions(struct efficiencies *all, const struct spending *spending)
{
    for (uint32_t r = 0; r < spending->region_count; r++) {
        const struct spent_region *spent = &spending->regions[r];
        if (spent->spent.elapsed == 0 && !spent->problem)
            continue;
        const struct key *key = keyset_add(&all->names, spending->has_mpi, spent->name);
        struct region_efficiency *region = ELEMENT(all->regions, all->region_count, key->id);
        struct efficiency_sums sums = sums_of(&spent->spent, spending->threads);
        sums.problem = spent->problem ? spent->problem : sums.problem;
        region->name = key->text;
        sums_add(&region->sums, &sums, spending->has_mpi);
    }
}

static void count_rank(struct efficiencies *all, int32_t rank)
{
    all->repeats_a_rank |= all->ranks_read && rank < all->next_rank;
    all->ranks_read++;
    all->next_rank = rank < INT32_MAX ? rank + 1 : rank;
}

void efficiencies_add(struct efficiencies *all, const struct process *process)
{
    const struct spending spending = spending_of(process);
    struct process_kind *kind = spending.has_mpi ? &all->with_mpi : &all->without_mpi;
    all->is_picked |= process->picked;
    if (process->header.rank >= 0 && process->header.ranks > all->job_size)
        all->job_size = process->header.ranks;
    kind->foreign_cpu_time += spending.foreign_cpu_time;
    if (!spending.has_mpi) {
        const double start = (double)process->header.start_unix_ns / 1e9;
        *APPEND(all->stints, all->stint_count) =
            (struct stint){start, start + fmax(0, process->known_time.number), spending.cpu_time,
                           keyset_add(&all->programs, 0, process_program(process))->id,
                           spending.has_openmp ? spending.threads : 0};
    }
    if (!spending.has_mpi && !spending.has_openmp) {
        kind->foreign_cpu_time += spending.cpu_time;
        return;
    }
    if (spending.has_mpi)
        count_rank(all, process->header.rank);
    if (!kind->problem.reason)
        kind->problem = keep_excuse(all, spending.problem);
    kind->has_openmp |= spending.has_openmp;
    kind->lived += spending.lived;
    kind->waited += spending.waited;
    const struct efficiency_sums sums = sums_of(&spending.whole, spending.threads);
    sums_add(&kind->sums, &sums, spending.has_mpi);
    add_rank_time(all, process, &spending, &sums);
    add_regions(all, &spending);
}

static struct efficiency efficiency_of(const struct efficiency_sums *sums, bool has_mpi,
                                       bool has_openmp, struct excuse problem)
{
    const double most = sums->most[EFFICIENCY_PARALLEL], mean = sums->outside_mpi / sums->threads;
    const double active = sums->useful + sums->mpi, with_idle = active + sums->idle;
    const double with_imbalance = with_idle + sums->imbalance;
    const double all = with_imbalance + sums->scheduling;
    /* A rank that is done early has its CPUs until the last one is. */
    const double capacity = has_mpi ? sums->threads * sums->elapsed : sums->capacity;
    const double shares[EFFICIENCY_FACTORS] = {
        [EFFICIENCY_PARALLEL] = sums->useful / capacity,
        [EFFICIENCY_MPI] = mean / sums->elapsed,
        [EFFICIENCY_LOAD_BALANCE] = most > 0 ? mean / most : 1,
        [EFFICIENCY_COMMUNICATION] = most / sums->elapsed,
        [EFFICIENCY_OPENMP] = active / all,
        [EFFICIENCY_OPENMP_SERIAL] = active / with_idle,
        [EFFICIENCY_OPENMP_LOAD_BALANCE] = with_idle / with_imbalance,
        [EFFICIENCY_OPENMP_SCHEDULING] = with_imbalance / all,
    };
    if (!problem.reason)
        problem.reason = sums->problem || sums->elapsed > 0 ? sums->problem : "no time has passed";
    const struct value known =
        problem.reason ? value_unavailable(problem) : (struct value){.estimated = sums->estimated};
    struct efficiency efficiency = {.elapsed = known};
    efficiency.idle = has_openmp ? known : VALUE_MEANINGLESS;
    efficiency.idle.number += sums->idle;
    efficiency.elapsed.number += sums->elapsed;
    efficiency.elapsed.estimated = false;
    for (enum efficiency_factor f = 0; f < EFFICIENCY_FACTORS; f++) {
        const bool applies = f == EFFICIENCY_PARALLEL ? has_mpi || has_openmp
                             : f < EFFICIENCY_OPENMP  ? has_mpi
                                                      : has_openmp;
        const double saving = f == EFFICIENCY_LOAD_BALANCE    ? most - mean
                              : f == EFFICIENCY_COMMUNICATION ? sums->elapsed - most
                                                              : most - sums->most[f];
        efficiency.factors[f] = applies ? known : VALUE_MEANINGLESS;
        efficiency.factors[f].number += fmin(1, shares[f]);
        efficiency.savings[f] = applies && efficiency_depth(f) == 2 ? known : VALUE_MEANINGLESS;
        efficiency.savings[f].number += fmin(fmax(0, saving), sums->elapsed);
        efficiency.savings[f].estimated = !isnan(efficiency.savings[f].number);
    }
    if (!has_mpi && !has_openmp)
        efficiency.elapsed = VALUE_MEANINGLESS;
    return efficiency;
}

static struct excuse why_unknown(const struct efficiencies *all, const struct process_kind *kind,
                                 const char *lack)
{
    if (all->is_picked && !lack && (!all->ranks_read || all->ranks_read != all->job_size))
        return (struct excuse){"only a part of the run was chosen", "leave out --rank and --host"};
    if (kind->problem.reason || lack)
        return kind->problem.reason ? kind->problem : (struct excuse){.reason = lack};
    if (all->repeats_a_rank)
        return (struct excuse){"the run has several MPI jobs",
                               "start each with its own perfrt run"};
    if (all->job_size > 1 && all->ranks_read < all->job_size)
        return (struct excuse){
            all->ranks_read ? "no MPI call was seen in some ranks" : "no MPI call was seen",
            "MPI must be a shared library, and a list after --regions must have mpi"};
    if (kind->foreign_cpu_time > MOST_FOREIGN * kind->sums.capacity)
        return (struct excuse){
            .reason = "a notable part of the work was done by neither a rank's main thread nor "
                      "OpenMP's threads"};
    return (struct excuse){0};
}

static int earliest_first(const void *left, const void *right)
{
    return ORDER(((const struct stint *)left)->start, ((const struct stint *)right)->start);
}

/* The seconds that a stint adds to those before it, which reach to `*end`. */
static double extend(double *end, const struct stint *stint)
{
    const double added = fmax(0, stint->end - fmax(*end, stint->start));
    *end = fmax(*end, stint->end);
    return added;
}

/* What a program with OpenMP did in other processes, as before a fork or an exec, is serial. */
static void join_stints(struct efficiencies *all)
{
    struct process_kind *kind = &all->without_mpi;
    SCOPED bool *has_openmp = new_array(all->programs.count, sizeof *has_openmp);
    double threads = 0;
    for (uint32_t i = 0; i < all->stint_count; i++) {
        has_openmp[all->stints[i].program] |= all->stints[i].threads > 0;
        threads = fmax(threads, all->stints[i].threads);
    }
    if (threads == 0)
        return;
    qsort(all->stints, all->stint_count, sizeof *all->stints, earliest_first);
    double with_teams = 0, lived = 0, teams_end = 0, end = 0, serial_cpu_time = 0;
    for (const struct stint *stint = all->stints; stint < all->stints + all->stint_count; stint++) {
        if (!has_openmp[stint->program])
            continue;
        lived += extend(&end, stint);
        with_teams += stint->threads ? extend(&teams_end, stint) : 0;
        serial_cpu_time += stint->threads ? 0 : stint->cpu_time;
    }
    if (kind->sums.processes > 1 && kind->sums.elapsed > (1 + TOLERANCE) * with_teams &&
        !kind->problem.reason)
        kind->problem = (struct excuse){"processes with OpenMP lived at the same time, and it is "
                                        "not known which waited for which",
                                        "start each with its own perfrt run"};
    if (lived <= with_teams)
        return;
    const struct efficiency_sums serial =
        sums_of(&(struct spent){.elapsed = lived - with_teams}, threads);
    sums_add(&kind->sums, &serial, false);
    kind->foreign_cpu_time -= fmin(serial_cpu_time, serial.elapsed);
}

static int longest_first(const void *left, const void *right)
{
    const struct region_efficiency *a = left, *b = right;
    return a->sums.elapsed != b->sums.elapsed ? ORDER(b->sums.elapsed, a->sums.elapsed)
                                              : strcmp(a->name, b->name);
}

void efficiencies_finish(struct efficiencies *all, const char *lack, double wall_time)
{
    join_stints(all);
    const bool has_ranks = all->ranks_read > 0, has_mpi = has_ranks || all->job_size > 1;
    const struct process_kind *kind = has_ranks ? &all->with_mpi : &all->without_mpi;
    const struct excuse problem = why_unknown(all, kind, lack);
    all->run = efficiency_of(&kind->sums, has_mpi, kind->has_openmp, problem);
    all->share_of_run = all->run.elapsed;
    all->share_of_run.number /= fmax(all->run.elapsed.number, wall_time);
    all->is_parallel = all->job_size > 1 || all->ranks_read > 1 || kind->has_openmp;
    all->cpu_waiting = kind->lived > 0 ? kind->waited / kind->lived : 0;

    uint32_t kept = 0;
    for (uint32_t r = 0; r < all->region_count && !problem.reason; r++) {
        struct region_efficiency region = all->regions[r];
        if (all->names.keys[r]->scope != has_ranks ||
            (has_ranks && region.sums.processes < kind->sums.processes))
            continue;
        region.efficiency = efficiency_of(&region.sums, has_mpi, kind->has_openmp, problem);
        all->regions[kept++] = region;
    }
    all->region_count = kept;
    if (kept)
        qsort(all->regions, kept, sizeof *all->regions, longest_first);
}
