#include "markers/likwid/group.h"

#include "base/settings/settings.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "groups/likwid.h"
#include "markers/process.h"

static uint32_t switches;

static void add_event(struct group_events *events, struct span event)
{
    const int32_t position = events_find(&process.plan.list, event);
    if (events->count < COUNT_OF(events->names))
        events->names[events->count++] =
            position < 0 ? NULL : process.plan.list.events[position].name;
}

static bool add_group(struct group_events *events, const struct selected_group *selected)
{
    struct workspace {
        struct group group;
        struct problem problem;
        char buffer[OPTIONS_EVENT_SIZE];
    } *work = memory_take(sizeof *work);
    if (!work)
        return false;
    group_parse(&work->group, selected->name, selected->text, &work->problem);
    for (uint32_t i = 0; i < work->group.counter_count; i++) {
        struct span event;
        counter_with_options(&work->group.counters[i], work->buffer, &event);
        add_event(events, counter_is_plain(&work->group.counters[i]) ? event : span_of(""));
    }
    memory_give(work, sizeof *work);
    return true;
}

/* The plan's list would not do: an event that a group has too stands in the group's place there. */
static bool add_loose_events(struct group_events *events)
{
    struct workspace {
        struct event_list list;
        struct problem problem;
    } *work = memory_take(sizeof *work);
    if (!work)
        return false;
    events_parse(&work->list, setting(SETTING_EVENTS), &work->problem);
    for (uint32_t i = 0; i < work->list.count; i++)
        add_event(events, span_of(work->list.events[i].name));
    memory_give(work, sizeof *work);
    return true;
}

static const struct group_events *list_events(uint32_t group)
{
    struct group_events *events = memory_keep(sizeof *events);
    if (!events)
        return NULL;
    const bool listed = group < process.selection.group_count
                            ? add_group(events, &process.selection.groups[group])
                            : add_loose_events(events);
    return listed ? events : NULL;
}

const struct group_events *group_current(void)
{
    static const struct group_events *known[SELECTION_MAX_GROUPS + 1];
    const uint32_t count = process.selection.group_count + (setting(SETTING_EVENTS) != NULL);
    const uint32_t group = count ? __atomic_load_n(&switches, __ATOMIC_RELAXED) % count : 0;
    const struct group_events *events = __atomic_load_n(&known[group], __ATOMIC_ACQUIRE);
    if (!events) {
        KEEP_ERRNO;
        LOCKED;
        events = known[group] ? known[group] : list_events(group);
        /* Pairs with the load above. */
        __atomic_store_n(&known[group], events, __ATOMIC_RELEASE);
    }
    return events;
}

void group_advance(void)
{
    __atomic_fetch_add(&switches, 1, __ATOMIC_RELAXED);
}
