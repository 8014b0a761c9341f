#include "tests/simulator/pmu.h"

#include <errno.h>
#include <stddef.h>

enum { WIDTH = 48, FIXED_INDEX = 1 << 30, CODE_CYCLES = 0x3c, CODE_INSTRUCTIONS = 0xc0 };
enum { TURN_NS = 1000000, AWAY_NS = 50000, SWITCH_NS = 500 };

static const uint64_t mask = (UINT64_C(1) << WIDTH) - 1;

struct machine machine;
struct event events[MOST_EVENTS], *events_end = events;

#define EACH_ON(core_, event) EACH_EVENT(event) if ((event)->core == (core_))
#define EACH_MEMBER(leader_, event) EACH_EVENT(event) if ((event)->leader == (leader_))

static uint64_t rate_of(const struct event *event, bool is_work)
{
    if (event->code == CODE_CYCLES || event->code == CODE_INSTRUCTIONS)
        return 1;
    return is_work ? event->code : 0;
}

static void update_page(const struct event *event)
{
    struct perf_event_mmap_page *page = event->page;
    if (!event->mapped_in)
        return;
    page->lock += 2;
    page->index = event->counter < 0 || !machine.allows_rdpmc ? 0
                  : event->counter < MOST_GENERAL             ? event->counter + 1
                                                  : FIXED_INDEX + event->counter - MOST_GENERAL + 1;
    page->offset = (int64_t)(event->count - (page->index ? event->previous : 0));
    page->time_enabled = event->enabled_ns;
    page->time_running = event->running_ns;
    page->cap_bit0_is_deprecated = true;
    page->cap_user_rdpmc = machine.allows_rdpmc && event->kind >= 0;
    page->pmc_width = WIDTH;
}

/* Like the kernel, this keeps the hardware's value as it is, while set_period() keeps a negative
 * number of 64 bits. */
static void update_count(struct event *event)
{
    if (event->counter < 0)
        return;
    const uint64_t raw = event->core->counters[event->counter];
    const uint64_t gain = (raw - event->previous) & mask;
    event->previous = raw;
    event->count += gain;
    event->period_left -= (int64_t)gain;
}

static void set_period(struct event *event)
{
    const int64_t period = (int64_t)(mask >> 1);
    if (event->period_left <= 0)
        event->period_left = event->period_left <= -period ? period : event->period_left + period;
    if (event->period_left < 2)
        event->period_left = 2;
    event->previous = (uint64_t)-event->period_left;
    event->core->counters[event->counter] = event->previous & mask;
}

/* Chooses a counter that is not in `used`, or gives -1. */
static int take_counter(const struct event *event, uint32_t *used)
{
    const struct core_kind *kind = &machine.kinds[event->kind];
    int found = !kind->fixed                       ? -1
                : event->code == CODE_INSTRUCTIONS ? MOST_GENERAL
                : event->code == CODE_CYCLES       ? MOST_GENERAL + 1
                                                   : -1;
    for (uint32_t tried = 0; found < 0 || *used >> found & 1; tried++) {
        if (tried == kind->general)
            return -1;
        found = (int)((event->core->placements + tried) % kind->general);
    }
    *used |= 1U << found;
    return found;
}

static bool group_fits(const struct event *leader, uint32_t used)
{
    EACH_MEMBER(leader, event)
    if (take_counter(event, &used) < 0)
        return false;
    return true;
}

static void stop_events(struct core *core, bool software_too)
{
    EACH_ON(core, event)
    if (event->is_active && (event->kind >= 0 || software_too)) {
        update_count(event);
        if (event->counter >= 0)
            core->counters[event->counter] = 0xbad0bad0bad;
        event->counter = -1;
        event->is_active = false;
        /* A software event's page changes only as it starts. */
        if (event->kind >= 0)
            update_page(event);
    }
}

static void start_group(const struct event *leader, uint32_t *used)
{
    EACH_MEMBER(leader, event)
    if (event->is_enabled && !event->is_active) {
        if (event->kind >= 0) {
            event->counter = take_counter(event, used);
            set_period(event);
        }
        event->is_active = true;
        update_page(event);
    }
}

/* Groups get the counters in turn, until one does not fit. */
static void start_events(struct core *core)
{
    struct event *leaders[MOST_EVENTS];
    uint32_t count = 0, used = 0;
    EACH_ON(core, event)
    if (event->leader == event && event->is_enabled) {
        if (event->kind < 0)
            start_group(event, &used);
        else if (event->kind == (int)core->kind)
            leaders[count++] = event;
    }
    core->is_crowded = false;
    for (uint32_t i = 0; i < count && !core->is_crowded; i++) {
        const struct event *leader = leaders[(i + core->rotations) % count];
        core->is_crowded = !group_fits(leader, used);
        if (!core->is_crowded)
            start_group(leader, &used);
    }
}

static void reschedule(struct core *core)
{
    stop_events(core, false);
    start_events(core);
}

void pmu_reassign(struct core *core)
{
    core->placements++;
    reschedule(core);
}

void pmu_switch(struct core *core, bool migrates)
{
    pmu_run_in_kernel(core, SWITCH_NS);
    stop_events(core, true);
    core->now += AWAY_NS;
    core->switches++;
    core->placements++;
    core->kind ^= migrates && machine.kinds[1].type;
    start_events(core);
}

static bool has_wrapped(const struct event *event)
{
    return event->counter >= 0 && !(event->core->counters[event->counter] >> (WIDTH - 1));
}

void pmu_interrupt(struct core *core)
{
    EACH_ON(core, event)
    if (has_wrapped(event)) {
        update_count(event);
        set_period(event);
        update_page(event);
    }
}

void pmu_run_in_kernel(struct core *core, uint64_t ns)
{
    core->now += ns;
    core->cpu_ns += ns;
    EACH_ON(core, event)
    {
        event->enabled_ns += event->is_enabled && event->leader->is_enabled ? ns : 0;
        event->running_ns += event->is_active ? ns : 0;
    }
}

uint64_t pmu_work_until_wrap(const struct core *core)
{
    uint64_t least = UINT64_MAX;
    EACH_ON(core, event)
    if (event->counter >= 0 && !has_wrapped(event)) {
        const uint64_t work = (mask - core->counters[event->counter]) / rate_of(event, true) + 1;
        least = work < least ? work : least;
    }
    return least;
}

void pmu_run(struct core *core, uint64_t instructions, bool is_work)
{
    for (uint64_t part; instructions; instructions -= part) {
        const uint64_t turn = core->is_crowded ? TURN_NS - core->cpu_ns % TURN_NS : UINT64_MAX;
        part = pmu_work_until_wrap(core);
        part = turn < part ? turn : part;
        part = instructions < part ? instructions : part;
        EACH_ON(core, event)
        if (event->counter >= 0)
            core->counters[event->counter] =
                (core->counters[event->counter] + part * rate_of(event, is_work)) & mask;
        core->instructions += part;
        pmu_run_in_kernel(core, part);
        if (!core->holds_interrupts)
            pmu_interrupt(core);
        if (part == turn) {
            core->rotations++;
            reschedule(core);
        }
    }
}

bool pmu_rdpmc(struct core *core, uint32_t index, uint64_t *value)
{
    const struct core_kind *kind = &machine.kinds[core->kind];
    const uint32_t number = index & ~(uint32_t)FIXED_INDEX;
    bool is_allowed = false;
    EACH_EVENT(event)
    is_allowed |= machine.allows_rdpmc && event->kind >= 0 && event->mapped_in == core->memory;
    if (!is_allowed || number >= (index & FIXED_INDEX ? kind->fixed : kind->general))
        return false;
    core->user_reads++;
    *value = core->counters[number + (index & FIXED_INDEX ? MOST_GENERAL : 0)];
    return true;
}

static int identify(const struct perf_event_attr *attributes, struct event *event)
{
    uint32_t type = attributes->type;
    event->code = attributes->config & 0xff;
    if (type == PERF_TYPE_SOFTWARE)
        return attributes->config == PERF_COUNT_SW_DUMMY ? 0 : -ENOENT;
    if (type == PERF_TYPE_HARDWARE) {
        if (event->code > PERF_COUNT_HW_INSTRUCTIONS)
            return -ENOENT;
        event->code = event->code == PERF_COUNT_HW_CPU_CYCLES ? CODE_CYCLES : CODE_INSTRUCTIONS;
        type = attributes->config >> 32 ? (uint32_t)(attributes->config >> 32) : PERF_TYPE_RAW;
    }
    event->kind = type == machine.kinds[0].type ? 0 : type == machine.kinds[1].type ? 1 : -1;
    return event->kind >= 0 && event->code ? 0 : -ENOENT;
}

int pmu_open(const struct perf_event_attr *attributes, struct core *core, struct event *leader,
             struct event **opened)
{
    static uint64_t last_id;
    /* Behind the other members, since a group is read in that order. */
    struct event *event = events;
    EACH_MEMBER(leader, member) event = member;
    while (event->id)
        if (++event == events + MOST_EVENTS)
            return -ENOMEM;
    *event = (struct event){.core = core,
                            .leader = leader ? leader : event,
                            .kind = -1,
                            .counter = -1,
                            .is_enabled = !attributes->disabled};
    const int error = identify(attributes, event);
    if (error || (leader && (leader->core != core || leader->kind != event->kind)))
        return error ? error : -EINVAL;
    event->id = ++last_id;
    events_end = event < events_end ? events_end : event + 1;
    if (leader && event->kind >= 0 && !group_fits(leader, 0)) {
        event->id = 0;
        return -EINVAL;
    }
    if (event->leader->is_enabled)
        reschedule(core);
    *opened = event;
    return 0;
}

void pmu_release(struct event *event)
{
    const bool had_counter = event->counter >= 0;
    if (had_counter)
        stop_events(event->core, false);
    EACH_MEMBER(event, member) member->leader = member;
    event->id = 0;
    if (had_counter)
        start_events(event->core);
}

void pmu_enable(struct event *event, bool enable, bool whole_group)
{
    stop_events(event->core, event->kind < 0);
    EACH_MEMBER(event->leader, member)
    if (whole_group || member == event)
        member->is_enabled = enable;
    start_events(event->core);
}

void pmu_map(struct event *event, int memory, uint64_t address)
{
    event->mapped_in = memory;
    event->mapped_at = address;
    update_page(event);
}

uint32_t pmu_read(struct event *leader, uint64_t *words)
{
    uint32_t count = 3;
    EACH_MEMBER(leader, event)
    {
        update_count(event);
        words[count++] = event->count;
    }
    words[0] = count - 3;
    words[1] = leader->enabled_ns;
    words[2] = leader->running_ns;
    return count;
}
