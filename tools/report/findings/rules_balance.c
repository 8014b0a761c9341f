/* Findings about who waits for whom. */
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/report/findings/rules.h"

static char *evidence(const struct spread *spread, const char *unit)
{
    const double loss = spread_loss(spread);
    return new_string("%s %d took %s and %s %d only %s; even work would save %s, %.0f%% of the run",
                      unit, spread->slowest, quantity_time(spread->time.max).text, unit,
                      spread->fastest, quantity_time(spread->time.min).text,
                      quantity_time(loss).text, 100 * loss / spread->wall);
}

static struct rank_ranges one_rank(int32_t rank)
{
    struct rank_ranges ranks = {0};
    if (rank >= 0)
        *APPEND(ranks.items, ranks.count) = (struct rank_range){rank, rank};
    return ranks;
}

static char *name_team(const struct unevenness *all, const struct uneven_region *region)
{
    if (all->processes == 1)
        return new_string("%s", "");
    const bool ranked = region->team_rank >= 0;
    SCOPED_STRING others =
        new_string(" (the worst of %s)", quantity_count(region->uneven_teams).text);
    return new_string(" of %s %d%s", ranked ? "rank" : "pid",
                      ranked ? region->team_rank : region->team_pid,
                      region->uneven_teams > 1 ? others : "");
}

void rule_thread_imbalance(struct findings *findings)
{
    const struct unevenness *all = &findings->unevenness;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct uneven_region *region = &all->regions[i];
        if (!region->uneven_teams)
            continue;
        SCOPED_STRING team = name_team(all, region);
        SCOPED_STRING numbers = evidence(&region->team, "thread");
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "thread-imbalance",
            .region = region->name,
            .text = new_string("the threads%s are uneven in '%s': %s", team, region->name, numbers),
            .remedy = "split the work more evenly, in OpenMP with schedule(dynamic) or "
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

void rule_rank_imbalance(struct findings *findings)
{
    const struct unevenness *all = &findings->unevenness;
    const bool knows_mpi = all->computing.time.known > 0;
    const struct uneven_region *region = knows_mpi ? NULL : most_uneven_among_ranks(all);
    const struct spread *spread = region ? &region->ranks : &all->computing;
    if (spread_loss(spread) == 0)
        return;
    SCOPED_STRING numbers = evidence(spread, "rank");
    *APPEND(findings->items, findings->count) = (struct finding){
        .rule = "rank-imbalance",
        .region = region ? region->name : NULL,
        .text = region ? new_string("the ranks are uneven in '%s': %s", region->name, numbers)
                       : new_string("the ranks wait in MPI for rank %d: outside MPI, %s",
                                    spread->slowest, numbers),
        .remedy = region ? "share the work out more evenly, unless the region only waits for other "
                           "ranks; a run with --regions omp,mpi shows who waits for whom"
                         : "share the work out more evenly, and check that rank's CPUs; --by rank "
                           "shows the regions in which it is slow",
        .ranks = one_rank(spread->slowest),
        .lost = spread_loss(spread),
    };
}
