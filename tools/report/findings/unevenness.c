#include "tools/report/findings/unevenness.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/reduce/mpi_split.h"

static const double LEAST_LOSS_SECONDS = 0.05, LEAST_LOSS_SHARE = 0.1;

/* One process's part in a region. */
struct team {
    double thread_time; /* this and the next are of the thread at hand */
    uint64_t thread_calls;
    struct spread spread;
    struct total calls, starts, ends;
};

struct teams {
    struct team *items; /* by id in names */
    uint32_t count;
};

static void spread_add(struct spread *spread, double time, int32_t who, double wall)
{
    if (!spread->time.known || time < spread->time.min)
        spread->fastest = who;
    if (!spread->time.known || time > spread->time.max) {
        spread->slowest = who;
        spread->wall = wall;
    }
    total_add(&spread->time, time);
}

double spread_loss(const struct spread *spread)
{
    const struct total *time = &spread->time;
    if (time->known < 2 || time->unknown)
        return 0;
    const double loss = time->max - time->sum.number / (double)time->known;
    return loss >= LEAST_LOSS_SECONDS && loss >= LEAST_LOSS_SHARE * spread->wall ? loss : 0;
}

/* A marker inside a construct would only repeat what is said of the construct. */
static bool is_judged(const struct thread *thread, const uint32_t ids[], uint32_t index)
{
    const struct region *region = &thread->regions[index];
    for (uint32_t r = region->parent; r != NO_PARENT; r = thread->regions[r].parent)
        if (ids[r] == ids[index] || thread->regions[r].kind == REGION_OPENMP)
            return false;
    return region->calls && (region->kind == REGION_OPENMP || region->kind == REGION_MARKER);
}

static void add_thread(struct unevenness *all, struct teams *teams, const struct process *process,
                       const struct thread *thread)
{
    uint32_t *ids = new_array(thread->region_count, sizeof *ids);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        const struct key *key = keyset_add(&all->names, region->kind, region->name);
        if (key->uses == 1)
            *APPEND(all->regions, all->count) =
                (struct uneven_region){.name = key->text, .kind = region->kind};
        ids[r] = key->id;
        while (teams->count <= key->id)
            (void)APPEND(teams->items, teams->count);
        if (is_judged(thread, ids, r)) {
            teams->items[key->id].thread_time += region->time;
            teams->items[key->id].thread_calls += region->calls;
        }
    }
    for (uint32_t r = 0; r < thread->region_count; r++) {
        struct team *team = &teams->items[ids[r]];
        if (!team->thread_calls)
            continue;
        spread_add(&team->spread, thread->threads > 1 ? NAN : team->thread_time,
                   (int32_t)thread->index, process->time);
        total_add(&team->calls, (double)team->thread_calls);
        total_add(&team->starts, thread->start);
        total_add(&team->ends, thread->start + thread->time);
        team->thread_time = 0;
        team->thread_calls = 0;
    }
    free(ids);
}

static void add_team(struct uneven_region *region, const struct team *team,
                     const struct process *process)
{
    const struct total *time = &team->spread.time;
    if (process->header.rank >= 0)
        spread_add(&region->ranks, time->unknown || isnan(process->time) ? NAN : time->max,
                   process->header.rank, process->time);
    const bool comparable = team->calls.min == team->calls.max && team->starts.max < team->ends.min;
    const double loss = comparable ? spread_loss(&team->spread) : 0;
    region->uneven_teams += loss > 0;
    if (loss > spread_loss(&region->team)) {
        region->team = team->spread;
        region->team_rank = process->header.rank;
        region->team_pid = process->header.pid;
    }
}

void unevenness_add(struct unevenness *all, const struct process *process)
{
    struct teams teams = {0};
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(all, &teams, process, &process->threads[t]);
    for (uint32_t i = 0; i < teams.count; i++)
        if (teams.items[i].calls.known)
            add_team(&all->regions[i], &teams.items[i], process);
    free(teams.items);
    const struct mpi_split split = mpi_split_of(process);
    if (split.threads && split.rank >= 0)
        spread_add(&all->computing, split.computing, split.rank, process->time);
    all->processes++;
}

void unevenness_free(struct unevenness *all)
{
    free(all->regions);
    keyset_free(&all->names);
}
