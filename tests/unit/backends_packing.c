/* Packing against a model of the kernel, for PMUs that no test machine has. */
#include <criterion/criterion.h>
#include <string.h>

#include "backends/counters/plan.h"

enum { CORE = 4, ATOM = 10, UNKNOWN_TO_THE_CPU = 0xbad };

static struct plan plan;
static uint32_t counters, held_by_watchdog, current_pmu;

static int model(const struct event_list *list, const struct counter_set *set, uint32_t pmu)
{
    const struct event *leader = &list->events[set->members[0]];
    uint32_t needed = 0;
    for (uint32_t i = 0; i < set->size; i++) {
        const struct event *event = &list->events[set->members[i]];
        if (event->codes[pmu].config == UNKNOWN_TO_THE_CPU ||
            event->codes[pmu].pmu != leader->codes[pmu].pmu ||
            (event->role == ROLE_TOPDOWN && leader->role != ROLE_SLOTS))
            return -EINVAL;
        needed += event->on_core && event->role == ROLE_PLAIN;
    }
    if (needed > counters)
        return -EINVAL;
    const bool elsewhere = leader->on_core && leader->codes[pmu].pmu != current_pmu;
    return elsewhere || needed + held_by_watchdog > counters ? TRIAL_IDLE : TRIAL_RAN;
}

static void four_counters(void)
{
    memset(&plan, 0, sizeof plan);
    counters = 4;
    held_by_watchdog = 0;
    current_pmu = CORE;
}

TestSuite(backends_packing, .init = four_counters);

static struct event *add(uint32_t count, uint32_t pmu)
{
    for (uint32_t i = 0; i < count; i++)
        plan.list.events[plan.list.count++] = (struct event){.name = "e",
                                                             .source = SOURCE_PERF,
                                                             .codes = {{.pmu = pmu}},
                                                             .code_count = 1,
                                                             .on_core = true};
    return &plan.list.events[plan.list.count - 1];
}

static void bundle(uint64_t events)
{
    plan.list.bundles[plan.list.bundle_count++] = events;
}

/* Such as "012 34": each set's members in order. */
static const char *packed(void)
{
    static char text[128];
    packing_make_sets(&plan, model);
    text[0] = '\0';
    for (uint32_t s = 0; s < plan.set_count; s++)
        for (uint32_t i = 0; i < plan.sets[s].size; i++)
            text_append(text, sizeof text, "%s%u", s && !i ? " " : "", plan.sets[s].members[i]);
    return text;
}

Test(backends_packing, what_fits_is_one_set)
{
    add(4, CORE);
    cr_assert_str_eq(packed(), "0123");
}

Test(backends_packing, the_rest_goes_into_further_sets)
{
    add(9, CORE);
    cr_assert_str_eq(packed(), "0123 4567 8");
    cr_assert_eq(plan.split_bundle, 0);
}

Test(backends_packing, the_watchdog_takes_a_counter)
{
    held_by_watchdog = 1;
    add(4, CORE);
    cr_assert_str_eq(packed(), "012 3");
}

Test(backends_packing, the_events_of_a_metric_stay_together)
{
    add(6, CORE);
    bundle(0x07);
    bundle(0x38);
    cr_assert_str_eq(packed(), "012 345");
    cr_assert_eq(plan.split_bundle, 0);
}

Test(backends_packing, metrics_that_share_an_event_stay_together)
{
    add(7, CORE);
    bundle(0x03);
    bundle(0x0c);
    bundle(0x72);
    counters = 5;
    cr_assert_str_eq(packed(), "01456 23");
    cr_assert_eq(plan.split_bundle, 0);
}

Test(backends_packing, a_metric_that_cannot_fit_is_reported)
{
    add(5, CORE);
    bundle(0x1f);
    cr_assert_str_eq(packed(), "0123 4");
    cr_assert_eq(plan.split_bundle, 0x1f);
}

Test(backends_packing, an_unknown_event_leaves_the_others_together)
{
    add(1, CORE);
    add(1, CORE)->codes[0].config = UNKNOWN_TO_THE_CPU;
    add(2, CORE);
    bundle(0xf);
    cr_assert_str_eq(packed(), "023");
    cr_assert_eq(plan.list.events[1].source, SOURCE_NONE);
    cr_assert_not_null(plan.list.events[1].reason);
    cr_assert_eq(plan.split_bundle, 0);
}

Test(backends_packing, software_events_have_their_own_set)
{
    add(1, CORE);
    add(1, PERF_TYPE_SOFTWARE)->on_core = false;
    add(1, CORE);
    cr_assert_str_eq(packed(), "02 1");
}

Test(backends_packing, slots_leads_and_is_read_by_the_kernel)
{
    add(5, CORE);
    add(1, CORE)->role = ROLE_TOPDOWN;
    add(1, CORE)->role = ROLE_TOPDOWN;
    add(1, CORE)->role = ROLE_SLOTS;
    bundle(0xe0);
    cr_assert_str_eq(packed(), "7012356 4");
    cr_assert(plan.sets[0].kernel_reads_only);
    cr_assert_not(plan.sets[1].kernel_reads_only);
}

Test(backends_packing, each_kind_of_core_has_its_own_groups)
{
    for (uint32_t i = 0; i < 2; i++) {
        struct event *generic = add(1, CORE);
        generic->codes[generic->code_count++].pmu = ATOM;
    }
    add(2, ATOM);
    add(1, CORE);
    cr_assert_str_eq(packed(), "01 23 4");
    cr_assert_eq(plan.sets[0].pmus, 2);
}

Test(backends_packing, a_thread_that_moves_between_kinds_of_core_misses_nothing)
{
    plan = (struct plan){
        .sets = {{.size = 1, .pmus = 2, .slot = USAGE_SLOTS}}, .set_count = 1, .slots = 12};
    for (uint32_t source = 0; source < SOURCE_PERF; source++)
        plan.usage_columns[source] = RECORD_NO_COLUMN;
    const uint64_t from[12] = {[4] = 1, 100, 100, 7, [8] = 1, 100, 0, 0};
    const uint64_t to[12] = {[4] = 1, 1100, 400, 3007, [8] = 1, 1100, 700, 5000};
    uint64_t columns[3] = {0};
    plan_add_difference(&plan, columns, from, to);
    cr_assert_eq(columns[0], 8000);
    cr_assert_eq(columns[1], 1000);
    cr_assert_eq(columns[2], 0);
}
