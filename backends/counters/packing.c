#include "backends/counters/plan.h"

/* Bit n is event n. */
typedef uint64_t event_mask;

#define EACH_EVENT(index, mask)                                                                    \
    for (uint32_t index = 0; (index) < EVENTS_MAX; (index)++)                                      \
        if ((mask) >> (index)&1)

static event_mask bit(uint32_t index)
{
    return UINT64_C(1) << index;
}

static uint32_t first_of(event_mask events)
{
    return (uint32_t)__builtin_ctzll(events);
}

/* A perf group lives on one PMU. Software events stay apart too, so that they never wait for a
 * hardware counter. */
static bool share_pmus(const struct event *a, const struct event *b)
{
    if (a->code_count != b->code_count || a->on_core != b->on_core)
        return false;
    for (uint32_t i = 0; i < a->code_count; i++)
        if (a->codes[i].pmu != b->codes[i].pmu)
            return false;
    return true;
}

static event_mask those_like(const struct plan *plan, event_mask events, uint32_t model)
{
    event_mask alike = 0;
    EACH_EVENT(i, events)
    if (share_pmus(&plan->list.events[i], &plan->list.events[model]))
        alike |= bit(i);
    return alike;
}

static event_mask those_with_role(const struct plan *plan, event_mask events, enum event_role role)
{
    event_mask found = 0;
    EACH_EVENT(i, events)
    if (plan->list.events[i].role == role)
        found |= bit(i);
    return found;
}

static struct counter_set set_of(const struct plan *plan, event_mask events)
{
    struct counter_set set = {.pmus = plan->list.events[first_of(events)].code_count};
    const event_mask leaders = those_with_role(plan, events, ROLE_SLOTS);
    EACH_EVENT(i, leaders)
    set.members[set.size++] = (uint8_t)i;
    EACH_EVENT(i, events & ~leaders)
    set.members[set.size++] = (uint8_t)i;
    set.kernel_reads_only = leaders != 0;
    return set;
}

struct packing {
    struct plan *plan;
    group_trial *try_group;
    event_mask sets[EVENTS_MAX];
    uint32_t count;
    event_mask left;
};

static int try_set(const struct packing *packing, const struct counter_set *set)
{
    int best = TRIAL_IDLE;
    for (uint32_t pmu = 0; pmu < set->pmus; pmu++) {
        const int result = packing->try_group(&packing->plan->list, set, pmu);
        if (result < 0)
            return result;
        best = result > best ? result : best;
    }
    return best;
}

/* The kernel checks a group against an empty PMU, but the NMI watchdog holds a counter, and a group
 * that needs them all then never runs. If its leader does not run either, this thread is on another
 * kind of core, and the trial says nothing. Returns 0 or a negative errno. */
static int check_fit(const struct packing *packing, event_mask events)
{
    struct counter_set set = set_of(packing->plan, events);
    const int result = try_set(packing, &set);
    if (result != TRIAL_IDLE || set.size == 1)
        return result < 0 ? result : 0;
    set.size = 1;
    return try_set(packing, &set) == TRIAL_RAN ? -ENOSPC : 0;
}

/* Puts the events into one set, an existing one if possible. Returns 0 or a negative errno. */
static int place(struct packing *packing, event_mask events)
{
    const struct plan *plan = packing->plan;
    uint32_t i = 0;
    while (i < packing->count && !(those_like(plan, events, first_of(packing->sets[i])) &&
                                   check_fit(packing, packing->sets[i] | events) == 0))
        i++;
    const int error = i == packing->count ? check_fit(packing, events) : 0;
    if (error)
        return error;
    packing->count += i == packing->count;
    packing->sets[i] |= events;
    packing->left &= ~events;
    return 0;
}

/* Places those of the events that are left together, kind by kind, where that is possible. */
static void try_to_place(struct packing *packing, event_mask events)
{
    for (event_mask rest = events & packing->left; rest;) {
        const event_mask alike = those_like(packing->plan, rest, first_of(rest));
        if (alike != bit(first_of(alike)))
            place(packing, alike);
        rest &= ~alike;
    }
}

/* With every bundle that shares an event with it, and so on. */
static event_mask connected(const struct event_list *list, event_mask events, event_mask among)
{
    for (event_mask before = 0; before != events;) {
        before = events;
        for (uint32_t i = 0; i < list->bundle_count; i++)
            if (list->bundles[i] & events & among)
                events |= list->bundles[i];
    }
    return events;
}

/* The rest of a bundle joins the part that has a set already. */
static void complete_bundle(struct packing *packing, event_mask bundle)
{
    for (uint32_t i = 0; i < packing->count; i++) {
        const event_mask rest =
            those_like(packing->plan, bundle & packing->left, first_of(packing->sets[i]));
        if (rest && (packing->sets[i] & bundle) &&
            check_fit(packing, packing->sets[i] | rest) == 0) {
            packing->sets[i] |= rest;
            packing->left &= ~rest;
        }
    }
    try_to_place(packing, bundle);
}

static event_mask find_split_bundle(const struct packing *packing)
{
    const struct event_list *list = &packing->plan->list;
    for (uint32_t b = 0; b < list->bundle_count; b++)
        for (uint32_t i = 0; i < packing->count; i++)
            for (uint32_t j = 0; j < i; j++)
                if ((list->bundles[b] & packing->sets[i]) &&
                    those_like(packing->plan, list->bundles[b] & packing->sets[j],
                               first_of(packing->sets[i])))
                    return list->bundles[b];
    return 0;
}

/* Ever smaller pieces, until they fit: everything, metrics that share events, one metric, one
 * event. */
void packing_make_sets(struct plan *plan, group_trial *try_group)
{
    struct event_list *list = &plan->list;
    struct packing packing = {.plan = plan, .try_group = try_group};
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source == SOURCE_PERF)
            packing.left |= bit(i);

    try_to_place(&packing, packing.left);
    /* An event that cannot be counted at all must not break up the others. */
    const event_mask topdown = those_with_role(plan, packing.left, ROLE_TOPDOWN);
    const event_mask doubtful = packing.left & ~topdown;
    EACH_EVENT(i, doubtful)
    {
        const int error = check_fit(&packing, bit(i));
        if (error) {
            perf_explain(&list->events[i], error);
            packing.left &= ~bit(i);
        }
    }
    if ((packing.left & ~topdown) != doubtful)
        try_to_place(&packing, packing.left);

    for (uint32_t b = 0; b < list->bundle_count; b++)
        try_to_place(&packing, connected(list, list->bundles[b], packing.left));
    for (uint32_t b = 0; b < list->bundle_count; b++)
        complete_bundle(&packing, list->bundles[b]);
    /* Leaders first, since top-down events can only join one. */
    const event_mask last[] = {packing.left & ~topdown, packing.left & topdown};
    for (size_t round = 0; round < COUNT_OF(last); round++)
        EACH_EVENT(i, last[round])
        {
            const int error = place(&packing, bit(i));
            if (error)
                perf_explain(&list->events[i], error);
        }

    for (uint32_t i = 0; i < packing.count; i++)
        plan->sets[i] = set_of(plan, packing.sets[i]);
    plan->set_count = packing.count;
    plan->split_bundle = find_split_bundle(&packing);
}
