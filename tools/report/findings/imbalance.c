/* Findings about who waits for whom. */

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"
#include "tools/report/reduce/succession.h"

static const double LEAST_LOSS_SECONDS = 0.05, LEAST_LOSS_SHARE = 0.1;

/* One process's part in a region. */
struct team {
    double thread_time; /* this and the next are of the thread at hand */
    uint64_t thread_calls;
    struct spread spread;
    struct succession elapsed;
    double seconds; /* of that, in the end */
    struct total calls, starts, ends;
};

struct teams {
    struct keyset names; /* a region's kind is its scope */
    struct team *items;  /* by id in `names` */
    uint32_t count;
};

double wall_of(const struct process *process)
{
    return process_complete(process) && !process_loss(process) ? process->time : NAN;
}

void spread_add(struct spread *spread, double time, int32_t who, double wall)
{
    if (!spread->time.known || time < spread->time.min)
        spread->fastest = who;
    if (!spread->time.known || time > spread->time.max) {
        spread->slowest = who;
        spread->wall = wall;
    }
    total_add(&spread->time, time);
}

static void spread_end_rank(struct spread *spread)
{
    if (!spread->pending.exists)
        return;
    spread_add(spread, spread->pending.time, spread->pending.rank, spread->pending.wall);
    spread->weighted += spread->pending.time * spread->pending.weight;
    spread->weight += spread->pending.weight;
    spread->pending.exists = false;
}

/* A rank's processes that follow one another, as of several launches, are one part. */
static void spread_add_to_rank(struct spread *spread, const struct process *process, double time,
                               double weight)
{
    const double start = (double)process->header.start_unix_ns / 1e9;
    if (spread->pending.rank != process->header.rank || !(start >= spread->pending.end))
        spread_end_rank(spread);
    if (!spread->pending.exists)
        spread->pending.time = spread->pending.wall = 0;
    spread->pending.exists = true;
    spread->pending.rank = process->header.rank;
    spread->pending.time += time;
    spread->pending.wall += wall_of(process);
    spread->pending.weight = weight;
    spread->pending.end = start + process->time;
}

bool loss_matters(double seconds, double wall)
{
    return seconds >= LEAST_LOSS_SECONDS && seconds >= LEAST_LOSS_SHARE * wall;
}

/* The seconds that equal work would save, or 0 if that is unknown or too little to matter. */
static double spread_loss(const struct spread *spread)
{
    const struct total *time = &spread->time;
    const double loss =
        time->max - (spread->weight > 0 ? spread->weighted / spread->weight : total_mean(time));
    return loss_matters(loss, spread->wall) ? loss : 0;
}

/* A marker inside a construct would only repeat what is said of the construct. */
static bool is_judged(const struct thread *thread, const uint32_t ids[], uint32_t index)
{
    const struct region *region = &thread->regions[index];
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (ids[r] == ids[index] || thread->regions[r].kind == REGION_OPENMP)
            return false;
    return region->calls &&
           (region->kind == REGION_OPENMP ||
            (region_kind_is_marked(region->kind) && region->kind != REGION_PROCESS_WIDE));
}

static void add_thread(struct teams *teams, const struct process *process,
                       const struct thread *thread)
{
    const double wall = wall_of(process);
    SCOPED uint32_t *ids = new_array(thread->region_count, sizeof *ids);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        ids[r] = keyset_add(&teams->names, region->kind, region->name)->id;
        struct team *team = ELEMENT(teams->items, teams->count, ids[r]);
        if (is_judged(thread, ids, r)) {
            team->thread_time += value_whole(region_time(region));
            team->thread_calls += region->calls;
        }
    }
    for (uint32_t r = 0; r < thread->region_count; r++) {
        struct team *team = &teams->items[ids[r]];
        if (!team->thread_calls)
            continue;
        spread_add(&team->spread, thread->threads > 1 ? NAN : team->thread_time,
                   (int32_t)thread->id.index, wall);
        succession_add(&team->elapsed, process, thread, NULL, team->thread_time);
        total_add(&team->calls, (double)team->thread_calls);
        total_add(&team->starts, thread->start);
        total_add(&team->ends, thread->start + thread->time);
        team->thread_time = 0;
        team->thread_calls = 0;
    }
}

static void find_teams(const struct process *process, void *result)
{
    struct teams *teams = result;
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(teams, process, &process->threads[t]);
    for (uint32_t i = 0; i < teams->count; i++)
        teams->items[i].seconds = succession_finish_process(&teams->items[i].elapsed);
}

void unevenness_prepare(const struct process *process)
{
    process_derived(process, sizeof(struct teams), find_teams);
}

static void add_team(struct uneven_region *region, const struct team *team,
                     const struct process *process)
{
    const struct total *time = &team->spread.time;
    if (process->header.rank >= 0)
        spread_add_to_rank(&region->ranks, process,
                           time->unknown || isnan(wall_of(process)) ? NAN : team->seconds, 0);
    /* A construct's time includes waits, so findings/constructs.c judges its threads. */
    const bool comparable = region->kind != REGION_OPENMP && team->calls.min == team->calls.max &&
                            team->starts.max < team->ends.min;
    const double loss = comparable ? spread_loss(&team->spread) : 0;
    region->uneven_teams += loss > 0;
    if (loss > spread_loss(&region->team)) {
        region->team = team->spread;
        region->team_rank = process->header.rank;
        region->team_pid = process->header.pid;
    }
}

static void add_rank(struct unevenness *all, const struct process *process)
{
    const struct mpi_split split = mpi_split_of(process);
    if (!split.threads || split.rank < 0)
        return;
    const double computing = process_complete(process) ? split.work : NAN;
    const struct starvation starved = starvation_of(process, &split);
    spread_add_to_rank(&all->computing, process, computing, split.team);
    spread_add_to_rank(&all->unstarved, process, computing - starved.likely_outside_mpi, 0);
    all->starved = fmax(all->starved, starved.all);
    all->starved_outside_mpi = fmax(all->starved_outside_mpi, starved.most_outside_mpi);
}

void unevenness_add(struct unevenness *all, const struct process *process)
{
    const struct teams *teams = process_derived(process, sizeof *teams, find_teams);
    for (uint32_t i = 0; i < teams->count; i++) {
        const struct key *own = teams->names.keys[i];
        const struct key *key = keyset_add(&all->names, own->scope, own->text);
        if (key->uses == 1)
            *APPEND(all->regions, all->count) =
                (struct uneven_region){.name = key->text, .kind = (enum region_kind)key->scope};
        if (teams->items[i].calls.known)
            add_team(&all->regions[key->id], &teams->items[i], process);
    }
    add_rank(all, process);
    all->processes++;
}

void unevenness_finish(struct unevenness *all)
{
    for (uint32_t i = 0; i < all->count; i++)
        spread_end_rank(&all->regions[i].ranks);
    spread_end_rank(&all->computing);
    spread_end_rank(&all->unstarved);
}

static char *evidence(const struct findings *findings, const struct spread *spread,
                      const char *unit)
{
    const double loss = spread_loss(spread);
    return new_string("%s %d took %s and %s %d only %s; even work would save %s, %.0f%% of the run",
                      unit, spread->slowest, quantity_time(spread->time.max).text, unit,
                      spread->fastest, quantity_time(spread->time.min).text, saving_text(loss).text,
                      percent_of_run(findings, loss, spread->wall));
}

struct rank_ranges one_rank(int32_t rank)
{
    struct rank_ranges ranks = {0};
    if (rank >= 0)
        *APPEND(ranks.items, ranks.count) = (struct rank_range){rank, rank};
    return ranks;
}

char *name_team(const struct unevenness *all, int32_t rank, int32_t pid, uint32_t teams)
{
    if (all->processes == 1)
        return new_string("%s", "");
    SCOPED_STRING others = new_string(" (the worst of %s)", quantity_count(teams).text);
    return new_string(" of %s %d%s", rank >= 0 ? "rank" : "pid", rank >= 0 ? rank : pid,
                      teams > 1 ? others : "");
}

void rule_thread_imbalance(struct findings *findings)
{
    const struct unevenness *all = &findings->unevenness;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct uneven_region *region = &all->regions[i];
        if (!region->uneven_teams)
            continue;
        SCOPED_STRING team =
            name_team(all, region->team_rank, region->team_pid, region->uneven_teams);
        SCOPED_STRING numbers = evidence(findings, &region->team, "thread");
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "thread-imbalance",
            .region = region->name,
            .text = new_string("the threads%s are uneven in '%s': %s", team, region->name, numbers),
            .remedy = "split the work more evenly, in an OpenMP loop with schedule(dynamic) or "
                      "schedule(guided); --by thread shows each thread",
            .ranks = one_rank(region->team_rank),
            .lost = spread_loss(&region->team),
        };
    }
}

/* A construct is preferred, since a marker may enclose the very wait that the imbalance causes. */
static const struct uneven_region *most_uneven_among_ranks(const struct unevenness *all)
{
    const struct uneven_region *worst = NULL;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct uneven_region *region = &all->regions[i];
        const double loss = spread_loss(&region->ranks);
        if (loss > 0 && (!worst || (region->kind == worst->kind ? loss > spread_loss(&worst->ranks)
                                                                : region->kind == REGION_OPENMP)))
            worst = region;
    }
    return worst;
}

void rule_rank_imbalance(struct findings *findings, const struct mpi_calls *calls)
{
    const struct unevenness *all = &findings->unevenness;
    const bool knows_mpi = all->computing.time.known > 0;
    const struct uneven_region *region = knows_mpi ? NULL : most_uneven_among_ranks(all);
    const struct spread *spread = region ? &region->ranks : &all->computing;
    if (spread_loss(spread) == 0 || (!region && spread_loss(&all->unstarved) == 0))
        return;
    SCOPED_STRING numbers = evidence(findings, spread, "rank");
    const struct mpi_row *row = mpi_site_waiting_for(calls, spread->slowest, spread_loss(spread));
    SCOPED_STRING site = row ? mpi_row_phrase(row) : NULL;
    findings->has_slow_rank = !region;
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "rank-imbalance",
        .region = region ? region->name : NULL,
        .text =
            region ? new_string("the ranks are uneven in '%s': %s", region->name, numbers)
                   : new_string("the ranks wait in MPI for rank %d%s%s: outside MPI, %s",
                                spread->slowest, row ? ", most in " : "", row ? site : "", numbers),
        .remedy = region
                      ? "share the work out more evenly, unless the region only waits for other "
                        "ranks; with MPI's calls among the regions, a run shows who waits for whom"
                      : "share the work out more evenly, and check that rank's CPUs; --by rank "
                        "shows the regions in which it is slow",
        .ranks = one_rank(spread->slowest),
        .lost = spread_loss(spread),
    };
}
