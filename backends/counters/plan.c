#include "backends/counters/plan.h"

#include "base/system/file.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

_Static_assert(3 * EVENTS_MAX <= RECORD_MAX_COLUMNS, "every event may need a set of its own");

/* An enabled group of the caller's is put on the counters at once, if there is room. */
static int run_briefly(int leader, uint32_t size)
{
    uint64_t reading[GROUP_VALUES + EVENTS_MAX] = {0};
    const bool read = perf_enable(leader) == 0 &&
                      sys(read, leader, reading, (GROUP_VALUES + size) * sizeof *reading) > 0;
    return read && reading[GROUP_RUNNING_NS] ? TRIAL_RAN : TRIAL_IDLE;
}

static int try_group(const struct event_list *list, const struct counter_set *set, uint32_t pmu)
{
    int fds[EVENTS_MAX], result = -EINVAL;
    uint32_t opened = 0;
    for (; opened < set->size; opened++) {
        result = perf_open(&list->events[set->members[opened]], pmu, opened ? fds[0] : -1);
        if (result < 0)
            break;
        fds[opened] = result;
    }
    if (result >= 0)
        result = list->events[set->members[0]].on_core ? run_briefly(fds[0], opened) : TRIAL_RAN;
    while (opened)
        file_close(fds[--opened]);
    return result;
}

static int make_sets(void *plan)
{
    packing_make_sets(plan, try_group);
    return 0;
}

static int refuse_group(const struct event_list *list, const struct counter_set *set, uint32_t pmu)
{
    (void)list, (void)set, (void)pmu;
    return -EPERM;
}

void plan_build(struct plan *plan)
{
    for (uint32_t source = 0; source < SOURCE_PERF; source++)
        plan->usage_columns[source] = RECORD_NO_COLUMN;

    for (uint32_t i = 0; i < plan->list.count; i++) {
        const enum event_source source = plan->list.events[i].source;
        if (source < SOURCE_PERF && source != SOURCE_NONE &&
            plan->usage_columns[source] == RECORD_NO_COLUMN) {
            plan->usage_columns[source] = (int32_t)plan->columns++;
            if (source == SOURCE_CPU_CLOCK || source == SOURCE_SWITCHES)
                plan->counts_scheduling = true;
            else
                plan->counts_faults = true;
        }
    }

    if (with_private_table(make_sets, plan) < 0)
        packing_make_sets(plan, refuse_group);
    plan->slots = plan->columns || plan->set_count ? USAGE_SLOTS : 0;
    for (struct counter_set *set = plan->sets; set < plan->sets + plan->set_count; set++) {
        set->slot = plan->slots;
        set->column = plan->columns;
        plan->slots = set_group_slot(set, set->pmus);
        plan->columns += set->size + 2;
        plan->groups += set->pmus;
        plan->counters += set->pmus * set->size;
    }
}

int32_t plan_column(const struct plan *plan, uint32_t event, int32_t *running_column)
{
    for (const struct counter_set *set = plan->sets; set < plan->sets + plan->set_count; set++)
        for (uint32_t member = 0; member < set->size; member++)
            if (set->members[member] == event) {
                *running_column = (int32_t)(set->column + set->size);
                return (int32_t)(set->column + member);
            }
    *running_column = RECORD_NO_COLUMN;
    const enum event_source source = plan->list.events[event].source;
    return source < SOURCE_PERF ? plan->usage_columns[source] : RECORD_NO_COLUMN;
}

static void add_to(uint64_t *columns, int32_t column, uint64_t amount)
{
    if (column != RECORD_NO_COLUMN)
        columns[column] += amount;
}

void plan_add_usage(const struct plan *plan, uint64_t *columns, const uint64_t *from,
                    const uint64_t *to)
{
    const int32_t *const usage = plan->usage_columns;
    const uint64_t minor = to[SLOT_MINOR_FAULTS] - from[SLOT_MINOR_FAULTS];
    const uint64_t major = to[SLOT_MAJOR_FAULTS] - from[SLOT_MAJOR_FAULTS];
    add_to(columns, usage[SOURCE_CPU_CLOCK], to[SLOT_CPU_TIME] - from[SLOT_CPU_TIME]);
    add_to(columns, usage[SOURCE_SWITCHES], to[SLOT_SWITCHES] - from[SLOT_SWITCHES]);
    add_to(columns, usage[SOURCE_FAULTS], minor + major);
    add_to(columns, usage[SOURCE_MINOR_FAULTS], minor);
    add_to(columns, usage[SOURCE_MAJOR_FAULTS], major);
}

/* On a hybrid CPU a set's groups are read one after the other, so after a move between kinds of
 * core their times do not quite add up. Unless such sets take turns, so short a gap must not scale
 * the counts. */
static bool is_skew(const struct plan *plan, const struct counter_set *set, int64_t missed_ns)
{
    const int64_t most_ns = 10000;
    return set->pmus > 1 && plan->groups - plan->set_count == set->pmus - 1 && missed_ns < most_ns;
}

void plan_add_difference(const struct plan *plan, uint64_t *columns, const uint64_t *from,
                         const uint64_t *to)
{
    if (!plan->slots)
        return;
    plan_add_usage(plan, columns, from, to);

    for (const struct counter_set *set = plan->sets; set < plan->sets + plan->set_count; set++) {
        uint64_t *const counts = columns + set->column;
        uint64_t running = 0, longest = 0;
        uint64_t enabled = to[set->slot + GROUP_ENABLED_NS] - from[set->slot + GROUP_ENABLED_NS];
        for (uint32_t pmu = 0; pmu < set->pmus; pmu++) {
            const uint64_t *before = from + set_group_slot(set, pmu);
            const uint64_t *after = to + set_group_slot(set, pmu);
            const uint64_t ran = after[GROUP_RUNNING_NS] - before[GROUP_RUNNING_NS];
            running += ran;
            /* Only a group's own two times were read at one moment. */
            if (ran > longest) {
                longest = ran;
                enabled = after[GROUP_ENABLED_NS] - before[GROUP_ENABLED_NS];
            }
            for (uint32_t member = 0; member < set->size; member++)
                counts[member] += after[GROUP_VALUES + member] - before[GROUP_VALUES + member];
        }
        counts[set->size] += running;
        const uint64_t missed = enabled - running;
        if (!running || !is_skew(plan, set, (int64_t)missed))
            counts[set->size + 1] += missed;
    }
}
