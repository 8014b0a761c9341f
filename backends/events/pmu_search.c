#include "backends/events/pmu.h"

#include <string.h>

#include "backends/events/spelling.h"

struct pmu_search {
    struct span wanted;
    struct pmu found;
    uint32_t count;
};

struct span pmu_stem(const char *name)
{
    const char *const last = strrchr(name, '_');
    uint64_t number;
    return last && span_to_number(span_of(last + 1), 10, &number)
               ? (struct span){name, (size_t)(last - name)}
               : span_of(name);
}

static void match_instance(const char *name, void *context)
{
    struct pmu_search *search = context;
    struct span stem = pmu_stem(name);
    char cpus[8];
    struct pmu pmu;
    if (!search->count &&
        (spellings_equal(stem, search->wanted) ||
         (span_skip(&stem, "uncore_") && spellings_equal(stem, search->wanted))) &&
        pmu_find(span_of(name), &pmu) && pmu_read_cpumask(&pmu, cpus, sizeof cpus)) {
        search->found = pmu;
        search->count = 1;
    }
}

bool pmu_search_by_name(struct span name, struct pmu *pmu)
{
    if (pmu_find(name, pmu))
        return true;
    struct pmu_search search = {.wanted = name};
    pmu_each(match_instance, &search);
    *pmu = search.found;
    return search.count;
}

static void match_alias(const char *name, void *context)
{
    struct pmu_search *search = context;
    struct pmu pmu;
    struct pmu_alias alias;
    char cpus[8];
    if (!pmu_find(span_of(name), &pmu) || pmu.core || !pmu_find_alias(&pmu, search->wanted, &alias))
        return;
    if (!search->count)
        search->found = pmu;
    search->count += !pmu_read_cpumask(&pmu, cpus, sizeof cpus);
}

uint32_t pmu_search_by_alias(struct span alias, struct pmu *pmu)
{
    struct pmu_search search = {.wanted = alias};
    pmu_each(match_alias, &search);
    *pmu = search.found;
    return search.count;
}
