#include "markers/counting.h"

#include <string.h>

#include "backends/counters/pmc.h"
#include "backends/events/vendor.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/memory.h"
#include "markers/feature.h"

static void list_names(const struct plan *plan, uint64_t events, char *names, size_t size)
{
    names[0] = '\0';
    for (uint32_t i = 0; i < plan->list.count; i++)
        if (events >> i & 1)
            text_append(names, size, "%s%s", names[0] ? ", " : "", plan->list.events[i].name);
}

/* Those with the first reason only, to keep it to a line. The report has them all. */
static void mention_unavailable_events(const struct plan *plan)
{
    const struct event *first = NULL;
    uint64_t events = 0;
    for (uint32_t i = 0; i < plan->list.count; i++) {
        const struct event *event = &plan->list.events[i];
        if (event->source != SOURCE_NONE || !event->reason ||
            (first && strcmp(first->reason, event->reason) != 0))
            continue;
        events |= UINT64_C(1) << i;
        first = first ? first : event;
    }
    char names[256];
    list_names(plan, events, names, sizeof names);
    if (first)
        log_notice("cannot count %s: %s (%s)", names, first->reason,
                   first->remedy ? first->remedy : "");
}

static void warn_of_split(const struct plan *plan)
{
    char names[512];
    list_names(plan, plan->split_bundle, names, sizeof names);
    log_warn("%s belong together but do not fit the counters at once, so they take turns and their "
             "ratios are estimates; count fewer events, or as root: sysctl kernel.nmi_watchdog=0",
             names);
}

void counting_configure(struct plan *plan, struct selection *selection)
{
    struct problem problem;
    const bool selected = selection_read(selection, &problem);
    if (!selected && memory_has_failed())
        log_warn_of_memory();
    else if (!selected)
        log_warn("%s", problem.text);
    if (selection->warning)
        log_warn("%s", selection->warning);
    /* The preload starts before the program does; a first marker may come anywhere. */
    if (!runtime_is_preload)
        vendor_keep_modules_outside();
    const bool understood = events_parse(&plan->list, selection->events, &problem);
    if (!understood)
        log_warn("%s: %s", setting_name(setting(SETTING_EVENTS) ? SETTING_EVENTS : SETTING_GROUP),
                 problem.text);
    if (runtime_is_preload) {
        selection_pass_on();
        events_pass_on();
    }
    plan_build(plan);
    if (plan->groups)
        pmc_configure();

    if (plan->split_bundle)
        warn_of_split(plan);
    /* `perfrt run` says it in its summary, and the default group is only an offer. */
    if (understood && (setting(SETTING_EVENTS) || setting(SETTING_GROUP)) &&
        !setting(SETTING_RUN_ID))
        mention_unavailable_events(plan);
}
