/* Findings about time that was not the program's own. */
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"
#include "tools/report/findings/rules.h"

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
    for (uint32_t h = 0; h < loads->count; h++)
        if (!strcmp(loads->hosts[h].name, host))
            return loads->hosts[h].processes > 1;
    return false;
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
        const struct thread thread = {
            .index = worst->index, .rank = worst->rank, .pid = worst->pid};
        SCOPED_STRING who = thread_label(
            &thread, worst->rank >= 0 || has_several_processes(&findings->loads, host));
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
