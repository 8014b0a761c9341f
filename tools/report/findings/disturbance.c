#include "tools/report/findings/disturbance.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/memory.h"

static const double LEAST_AWAY_SECONDS = 0.1, LEAST_AWAY_SHARE = 0.25;
static const double SHORT_IN_PAIRS = 10, LEAST_COST_SHARE = 0.01, LEAST_SHORT_CALLS = 10000;

static struct preemption *preemption_of(struct disturbance *all, const char *host_name,
                                        const struct thread *thread)
{
    const struct key *key = keyset_add(&all->hosts, 0, host_name);
    if (key->uses == 1)
        (void)APPEND(all->preemptions, all->host_count);
    struct host_preemptions *host = &all->preemptions[key->id];
    SCOPED_STRING cpus = thread_cpus_text(thread);
    key = keyset_add(&host->cpu_lists, 0, cpus);
    if (key->uses == 1) {
        struct preemption *added = APPEND(host->items, host->count);
        for (uint32_t i = 0; i < thread->cpu_count; i++)
            *APPEND(added->cpus, added->cpu_count) = thread->cpus[i];
    }
    return &host->items[key->id];
}

static void add_preemptions(struct disturbance *all, const struct process *process)
{
    for (uint32_t t = 0; t < process->thread_count && process->host; t++) {
        const struct thread *thread = &process->threads[t];
        if (!(thread->waited >= LEAST_AWAY_SECONDS &&
              thread->waited >= LEAST_AWAY_SHARE * thread->time))
            continue;
        struct preemption *worst = preemption_of(all, process->host, thread);
        if (thread->waited <= worst->lost)
            continue;
        worst->index = thread->index;
        worst->rank = thread->rank;
        worst->pid = thread->pid;
        worst->lost = thread->waited;
        worst->time = thread->time;
    }
}

static void add_short_regions(struct disturbance *all, const struct process *process)
{
    const double cost = process->pair_cost;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        for (uint32_t r = 0; r < thread->region_count; r++) {
            const struct region *region = &thread->regions[r];
            const double lost = cost * (double)region->calls;
            if (!((double)region->calls >= LEAST_SHORT_CALLS &&
                  region->time < SHORT_IN_PAIRS * lost && lost >= LEAST_COST_SHARE * thread->time))
                continue;
            const struct key *key = keyset_add(&all->short_names, 0, region->name);
            if (key->uses == 1)
                APPEND(all->short_regions, all->short_count)->name = key->text;
            struct short_region *sum = &all->short_regions[key->id];
            sum->calls += region->calls;
            sum->time += region->time;
            sum->pair_cost = cost;
            sum->lost = fmax(sum->lost, lost / thread->threads);
        }
    }
}

void disturbance_add(struct disturbance *all, const struct process *process)
{
    add_preemptions(all, process);
    add_short_regions(all, process);
}

void disturbance_free(struct disturbance *all)
{
    for (uint32_t h = 0; h < all->host_count; h++) {
        struct host_preemptions *host = &all->preemptions[h];
        for (uint32_t i = 0; i < host->count; i++)
            free(host->items[i].cpus);
        free(host->items);
        keyset_free(&host->cpu_lists);
    }
    free(all->preemptions);
    free(all->short_regions);
    keyset_free(&all->hosts);
    keyset_free(&all->short_names);
}
