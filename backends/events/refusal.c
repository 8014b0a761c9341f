#include "backends/events/resolve.h"

#include <string.h>

#include "backends/events/catalog.h"
#include "backends/events/vendor.h"

static void offer(const char *name, const char *description, void *suggestions)
{
    (void)description;
    suggestions_offer(name, suggestions);
}

bool event_refuse_name(struct span name, const struct pmu *pmu, struct problem *problem)
{
    struct likwid_match match;
    likwid_match_name(name, &match);
    if (match.rival[0])
        return problem_set(problem, "'%.*s' may mean %s or %s; write one of those", SPAN_ARGS(name),
                           match.name, match.rival);

    struct suggestions suggestions = {.typed = name};
    if (pmu) {
        problem_set(problem, "the PMU %s has no event or term '%.*s'", pmu->name, SPAN_ARGS(name));
        pmu_each_alias(pmu, suggestions_offer, &suggestions);
        pmu_each_term(pmu, suggestions_offer, &suggestions);
    } else {
        problem_set(problem, "there is no event '%.*s'", SPAN_ARGS(name));
    }
    if (!pmu || pmu->core)
        suggestions_offer_all_events(&suggestions);
    if ((!pmu || pmu->core) && likwid_may_name(name))
        vendor_each(VENDOR_LIKWID, offer, &suggestions);

    const bool like_vendors =
        memchr(name.at, '_', name.length) || memchr(name.at, '.', name.length);
    const char *trouble = vendor_trouble(VENDOR_FILES);
    if (!trouble && like_vendors)
        trouble = vendor_trouble(VENDOR_LIBPFM);
    if (trouble)
        text_append(problem->text, sizeof problem->text, " (%s)", trouble);
    /* Where the vendor's names are missing, a distant name would only mislead. */
    if (!trouble || suggestions.best[0].distance <= name.length / 3)
        suggestions_tell(&suggestions, problem);
    return false;
}

/* The common ones: only root may list them. */
static bool is_tracepoint_system(struct span name)
{
    static const char systems[][13] = {"block", "exceptions",   "irq",   "kmem",     "net",
                                       "power", "raw_syscalls", "sched", "syscalls", "tlb"};
    for (size_t i = 0; i < COUNT_OF(systems); i++)
        if (span_is(name, systems[i]))
            return true;
    return false;
}

bool event_refuse_head(const struct spelling *spelling, struct span name, struct problem *problem)
{
    struct generic_event generic;
    struct span modifiers = name, stem;
    span_next(&modifiers, ':', &stem);
    if (modifiers.at && (generic_find(stem, &generic) || event_is_raw(stem)))
        return problem_set(problem, "'%.*s' has the modifier '%.*s'; use :u, :k or :uk",
                           SPAN_ARGS(name), SPAN_ARGS(modifiers));
    if (modifiers.at && is_tracepoint_system(stem))
        return problem_set(problem, "'%.*s' is a tracepoint, which only perf stat counts",
                           SPAN_ARGS(name));
    if (!spelling->terms.at)
        return event_refuse_name(name, NULL, problem);

    struct suggestions suggestions = {.typed = name};
    suggestions_offer("cpu", &suggestions);
    pmu_each(suggestions_offer, &suggestions);
    suggestions_offer_all_events(&suggestions);
    problem_set(problem, "there is no PMU or event '%.*s' that takes these terms", SPAN_ARGS(name));
    suggestions_tell(&suggestions, problem);
    return false;
}
