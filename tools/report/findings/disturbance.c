/* Findings about time that was not the program's own. */
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"

static const double LEAST_AWAY_SECONDS = 0.1, LEAST_AWAY_SHARE = 0.25;
static const double SHORT_IN_PAIRS = 10, LEAST_COST_SHARE = 0.01, LEAST_SHORT_CALLS = 10000;

static struct preemption *preemption_of(struct disturbance *all, const char *host_name,
                                        const struct thread *thread)
{
    const struct key *key = keyset_add(&all->hosts, 0, host_name);
    struct host_preemptions *host = ELEMENT(all->preemptions, all->host_count, key->id);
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
        worst->thread = thread->id;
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

static struct cpuset shared_cpus(const struct findings *findings, const char *host)
{
    struct cpuset shared = {0};
    for (uint32_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        if (!strcmp(finding->rule, "shared-cpu") && !strcmp(finding->host, host))
            for (size_t w = 0; w < COUNT_OF(shared.words); w++)
                shared.words[w] |= finding->cpus.words[w];
    }
    return shared;
}

/* A thread that had only shared CPUs waited for a reason that is already given. */
static bool is_explained(const struct preemption *preemption, const struct cpuset *shared)
{
    for (uint32_t i = 0; i < preemption->cpu_count; i++)
        if (!cpuset_has(shared, preemption->cpus[i]))
            return false;
    return cpuset_count(shared) > 0;
}

static const struct preemption *worst_unexplained(const struct host_preemptions *host,
                                                  const struct cpuset *shared)
{
    const struct preemption *worst = NULL;
    for (uint32_t i = 0; i < host->count; i++)
        if ((!worst || host->items[i].lost > worst->lost) && !is_explained(&host->items[i], shared))
            worst = &host->items[i];
    return worst;
}

static bool has_several_processes(const struct host_loads *loads, const char *host)
{
    const struct key *key = keyset_find(&loads->names, 0, host);
    return key && loads->hosts[key->id].processes > 1;
}

void rule_preemption(struct findings *findings)
{
    const struct disturbance *all = &findings->disturbance;
    for (uint32_t h = 0; h < all->host_count; h++) {
        const char *host = all->hosts.keys[h]->text;
        const struct cpuset shared = shared_cpus(findings, host);
        const struct preemption *worst = worst_unexplained(&all->preemptions[h], &shared);
        if (!worst)
            continue;
        SCOPED_STRING who =
            thread_label(worst->thread,
                         worst->thread.rank >= 0 || has_several_processes(&findings->loads, host));
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "preemption",
            .host = host,
            .text = new_string("threads on %s were preempted: %s waited for a CPU for %s of its %s",
                               host, who, quantity_time(worst->lost).text,
                               quantity_time(worst->time).text),
            .remedy = "look for other load on the host, more threads than CPUs, or a CPU quota",
            .lost = worst->lost,
        };
    }
}

void rule_short_regions(struct findings *findings)
{
    const struct disturbance *all = &findings->disturbance;
    for (uint32_t i = 0; i < all->short_count; i++) {
        const struct short_region *region = &all->short_regions[i];
        *APPEND(findings->items, findings->count) = (struct finding){
            .rule = "short-region",
            .region = region->name,
            .text = new_string("'%s' is too short to measure well: its %s took %s each, and "
                               "measuring one costs about %s or more",
                               region->name, quantity_of(region->calls, "call", "calls").text,
                               quantity_time(region->time / (double)region->calls).text,
                               quantity_time(region->pair_cost).text),
            .remedy = "measure the loop around it instead",
            .lost = region->lost,
        };
    }
}
