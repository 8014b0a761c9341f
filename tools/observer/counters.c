/* The perf events that a thread has opened itself, and shared. */
#include <unistd.h>

#include "backends/counters/plan.h"
#include "tools/lib/memory.h"
#include "tools/observer/watched.h"

_Static_assert((int)OBSERVER_MOST_SETS == (int)EVENTS_MAX, "a plan must fit into a message");

static uint32_t counter_count(const struct observer_columns *columns)
{
    uint32_t count = 0;
    for (uint32_t s = 0; s < columns->set_count; s++)
        count += (uint32_t)columns->sets[s].size * columns->sets[s].pmus;
    return count;
}

void thread_drop_counters(const struct subject *subject, struct thread *thread)
{
    for (uint32_t i = counter_count(&subject->greeting.begun.columns); thread->counters && i--;)
        loop_close(thread->counters[i]);
    release(thread->counters);
    thread->counters = NULL;
}

void thread_take_counters(struct subject *subject, struct thread *thread, struct letter *letter)
{
    const uint32_t count = counter_count(&subject->greeting.begun.columns);
    const typeof(letter->message.counters) *sent = &letter->message.counters;
    if (sent->first > count || letter->descriptor_count > count - sent->first)
        return;
    if (thread->counted_tid != sent->tid)
        thread_drop_counters(subject, thread);
    thread->counted_tid = sent->tid;
    if (!thread->counters) {
        thread->counters = new_array(count, sizeof *thread->counters);
        for (uint32_t i = 0; i < count; i++)
            thread->counters[i] = -1;
    }
    while (letter->descriptor_count) {
        int *kept = &thread->counters[sent->first + --letter->descriptor_count];
        loop_close(*kept);
        *kept = loop_afford(letter->descriptors[letter->descriptor_count]);
    }
}

/* A group counts from 0 when the thread starts it. One that has lost a member reads shorter. */
void thread_read_counters(const struct subject *subject, const struct thread *thread,
                          uint64_t *values, struct record_columns *missing)
{
    enum { MOST_SLOTS = USAGE_SLOTS + OBSERVER_MOST_PMUS * EVENTS_MAX * (GROUP_VALUES + 1) };
    static const uint64_t start[MOST_SLOTS];
    static struct plan plan;
    const struct observer_columns *columns = &subject->greeting.begun.columns;
    if (!columns->set_count || counter_count(columns) > OBSERVER_MOST_PMUS * EVENTS_MAX)
        return;
    uint64_t now[MOST_SLOTS] = {0};
    const int *leader = thread->counted_tid == thread->tid ? thread->counters : NULL;
    plan.set_count = columns->set_count;
    plan.slots = USAGE_SLOTS;
    plan.groups = 0;
    for (uint32_t source = 0; source < SOURCE_PERF; source++)
        plan.usage_columns[source] = RECORD_NO_COLUMN;
    for (uint32_t s = 0; s < plan.set_count; s++) {
        const struct observer_set given = columns->sets[s];
        struct counter_set *set = &plan.sets[s];
        *set = (struct counter_set){
            .size = given.size, .pmus = given.pmus, .slot = plan.slots, .column = given.column};
        const size_t size = (GROUP_VALUES + set->size) * sizeof *now;
        bool is_read = leader;
        for (uint32_t pmu = 0; leader && pmu < set->pmus; pmu++, leader += set->size)
            is_read &= read(*leader, now + set_group_slot(set, pmu), size) == (ssize_t)size;
        for (uint32_t column = 0; !is_read && column < set->size + 2; column++)
            columns_add(missing, (int32_t)(set->column + column));
        plan.slots = set_group_slot(set, set->pmus);
        plan.groups += set->pmus;
    }
    plan_add_difference(&plan, values, start, now);
}
