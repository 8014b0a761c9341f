#include "backends/events/resolve.h"

#include <string.h>

#include "backends/events/catalog.h"
#include "backends/events/pmu.h"
#include "backends/events/vendor.h"
#include "base/system/memory.h"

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

bool event_unavailable(struct event *event, const char *reason, const char *remedy)
{
    *event = (struct event){.name = event->name, .scale = 1, .reason = reason, .remedy = remedy};
    return true;
}

static bool lacks_core_pmu(struct event *event)
{
    return event_unavailable(
        event, "this machine has no PMU",
        "in a virtual machine, turn on the virtual PMU; otherwise use a newer kernel");
}

static bool belongs_to_socket(struct event *event)
{
    return event_unavailable(event,
                             "it belongs to a socket, and such vendor names are not translated",
                             "give its PMU and terms, as in uncore_imc/event=0x05,umask=0xcf/");
}

bool event_not_offered(struct event *event)
{
    return event_unavailable(event, "this CPU or kernel does not offer the event",
                             "choose another event");
}

bool event_needs_sampling(struct event *event)
{
    return event_unavailable(event, "it counts only while it is sampled", "use perf mem");
}

bool event_ambiguous(struct event *event)
{
    const struct pmu_cores *const cores = pmu_cores();
    char remedy[64 + EVENT_MAX_PMUS * PMU_NAME_SIZE] = "name the kind of core:";
    for (uint32_t i = 0; i < cores->count; i++)
        text_append(remedy, sizeof remedy, "%s %s/.../", i ? " or" : "", cores->pmus[i].name);
    const char *const kept = memory_keep_text(span_of(remedy));
    return event_unavailable(event, "it means different things on this CPU's kinds of core",
                             kept ? kept : "name the kind of core");
}

bool event_known_elsewhere(struct span name, struct event *event)
{
    static const char *const topdown[] = {
        "retiring",      "bad-spec",      "fe-bound",        "be-bound",    "heavy-ops",
        "br-mispredict", "fetch-lat",     "mem-bound",       "total-slots", "slots-issued",
        "slots-retired", "fetch-bubbles", "recovery-bubbles"};
    bool known = span_is(name, "slots");
    struct span rest = name;
    if (span_skip(&rest, "topdown-"))
        for (size_t i = 0; i < COUNT_OF(topdown); i++)
            known |= span_is(rest, topdown[i]);

    struct vendor_codes codes = {0};
    if (!known && !vendor_find(name, &codes))
        return false;
    if (codes.of[UNIT_SOCKET].known)
        return belongs_to_socket(event);
    if (codes.of[UNIT_SAMPLER].known)
        return event_needs_sampling(event);
    if (!pmu_cores()->count)
        return lacks_core_pmu(event);
    return event_not_offered(event);
}

static bool starts_with_any(struct span name, const char *const prefixes[])
{
    while (*prefixes && !span_skip(&name, *prefixes))
        prefixes++;
    return *prefixes;
}

bool event_on_absent_pmu(struct span name, struct event *event)
{
    static const char *const cores[] = {"armv8_", "armv9_", "apple_", NULL};
    static const char *const others[] = {"uncore_", "amd_",  "cstate_", "nvidia_",
                                         "arm_",    "hisi_", "power_",  NULL};
    bool core = starts_with_any(name, cores);
    for (enum vendor_unit unit = UNIT_CPU; unit <= UNIT_CPU_LOWPOWER; unit++)
        core |= span_is(name, vendor_unit_name(unit));
    if (core && !pmu_cores()->count)
        return lacks_core_pmu(event);
    if (core)
        return event_unavailable(event, "this machine has no such kind of core",
                                 "write cpu/.../ with this CPU's own code");
    return (starts_with_any(name, others) || span_is(name, "msr") || span_is(name, "power")) &&
           event_unavailable(event, "this machine's kernel does not have the event's PMU",
                             "load its module; `perfrt events` lists the PMUs that are there");
}
