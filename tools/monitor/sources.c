#include "tools/monitor/sources.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/lib/cpu_ticks.h"

enum { ATTACH_ATTEMPTS = 16 };

static const struct excuse unreadable = {"the kernel did not give its count", "read it again"};
static const struct excuse went_offline = {"the CPU was taken offline, which ends its counters",
                                           "start the monitor again"};
static const struct excuse not_listed = {"/proc/stat does not list the CPU",
                                         "choose a CPU that is online, and mount /proc"};
static const struct excuse threads_raced = {
    "the process kept starting threads while the counters were opened, so some may have none",
    "start the monitor again"};

/* A thread reads these from its clock and getrusage(); from outside they are software events. Each
 * gets a set of its own, so that one that is refused does not take the others along. */
static void add_usage_set(struct plan *plan, uint32_t position)
{
    static const uint64_t configs[SOURCE_PERF] = {
        [SOURCE_CPU_CLOCK] = PERF_COUNT_SW_TASK_CLOCK,
        [SOURCE_SWITCHES] = PERF_COUNT_SW_CONTEXT_SWITCHES,
        [SOURCE_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
        [SOURCE_MINOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
        [SOURCE_MAJOR_FAULTS] = PERF_COUNT_SW_PAGE_FAULTS_MAJ,
    };
    struct event *const event = &plan->list.events[position];
    event->codes[0] =
        (struct event_code){PERF_TYPE_SOFTWARE, PERF_TYPE_SOFTWARE, configs[event->source], 0, 0};
    event->code_count = 1;
    event->count_user = true;
    /* The clock runs in both modes whatever is asked for, and so needs no privilege. */
    event->count_kernel = event->source != SOURCE_CPU_CLOCK;
    plan->sets[plan->set_count++] =
        (struct counter_set){.members = {(uint8_t)position}, .size = 1, .pmus = 1};
}

static void make_sets(struct sources *sources)
{
    struct plan *const plan = sources->plan;
    const bool on_cpus = !sources->places->pid;
    /* Else the plan would advise a paranoid level that is enough for a process only. */
    const struct excuse refusal =
        on_cpus ? refusal_of_cpus(sources->places->cpus[0].number) : (struct excuse){0};
    for (struct event *event = plan->list.events; event < plan->list.events + plan->list.count;
         event++)
        if (refusal.reason && event->source == SOURCE_PERF && event->count_kernel) {
            event->source = SOURCE_NONE;
            event->reason = refusal.reason;
            event->remedy = refusal.remedy;
        }
    plan_build(plan);

    for (uint32_t i = 0; i < plan->list.count; i++) {
        const enum event_source source = plan->list.events[i].source;
        /* On a CPU, perf's clock would also run while it is idle. */
        if (on_cpus && source == SOURCE_CPU_CLOCK)
            sources->from_proc[i] = true;
        else if (source != SOURCE_NONE && source < SOURCE_PERF)
            add_usage_set(plan, i);
    }
}

static void open_on_cpus(struct sources *sources)
{
    const struct plan *const plan = sources->plan;
    for (uint32_t i = 0; i < sources->unit_count * plan->set_count; i++) {
        struct open_set *const open = &sources->sets[i].open;
        const uint32_t cpu = sources->places->cpus[i / plan->set_count].number;
        const int error = set_open_on_cpu(open, &plan->list, cpu);
        if (error)
            sources->sets[i].absence =
                refusal_on_cpu(&plan->list.events[open->set->members[0]], error, cpu);
    }
}

static void open_on_threads(struct sources *sources, const struct thread_list *threads)
{
    const struct plan *const plan = sources->plan;
    for (uint32_t i = 0; i < plan->set_count; i++) {
        struct open_set *const open = &sources->sets[i].open;
        set_close(open);
        const uint32_t first = open->set->members[0];
        const struct event *const event = &plan->list.events[first];
        const int error =
            set_open_on_threads(open, &plan->list, threads->tids, threads->count, true);
        sources->from_proc[first] = error && event->source < SOURCE_PERF;
        sources->sets[i].absence = error ? refusal_on_process(event, error) : (struct excuse){0};
    }
}

/* A later thread inherits its creator's counters. One that appears while they are being opened may
 * or may not have done so, and opening more for it could count it twice: so start again. */
static int open_on_process(struct sources *sources)
{
    struct thread_list before = {0}, after = {0};
    int error = thread_list_read(&after, sources->places->pid);
    sources->may_lack_threads = true;
    for (uint32_t i = 0; !error && sources->may_lack_threads && i < ATTACH_ATTEMPTS; i++) {
        free(before.tids);
        before = after;
        open_on_threads(sources, &before);
        error = thread_list_read(&after, sources->places->pid);
        sources->may_lack_threads = !thread_list_within(&after, &before);
    }
    free(before.tids);
    free(after.tids);
    for (uint32_t i = 0; i < sources->plan->list.count; i++)
        sources->process.needs_threads |=
            sources->from_proc[i] && sources->plan->list.events[i].source == SOURCE_SWITCHES;
    return error;
}

int sources_open(struct sources *sources, const struct places *places, struct plan *plan)
{
    *sources = (struct sources){
        .places = places, .plan = plan, .unit_count = places->pid ? 1 : places->cpu_count};
    if (places->pid && !process_usage_open(&sources->process, places->pid))
        return -ESRCH;
    make_sets(sources);
    const uint32_t count = sources->unit_count * plan->set_count;
    sources->sets = calloc(count + 1, sizeof *sources->sets);
    if (!sources->sets)
        return -ENOMEM;
    for (uint32_t i = 0; i < count; i++)
        sources->sets[i].open.set = &plan->sets[i % plan->set_count];
    if (places->pid)
        return open_on_process(sources);
    open_on_cpus(sources);
    return 0;
}

bool sources_poll(struct sources *sources)
{
    if (sources->places->pid)
        process_usage_update(&sources->process);
    return sources->process.ended;
}

/* Sets the tallies of its members; `tallies` has one for each event of the list. */
static void read_set(struct unit_set *unit, const struct event_list *list, struct tally tallies[])
{
    const struct counter_set *const set = unit->open.set;
    uint64_t sums[SET_WORDS];
    const bool whole = set_read(&unit->open, sums);
    if (unit->open.groups && !unit->open.groups_a_thread) {
        if (!whole || (unit->last_enabled_ns && sums[GROUP_ENABLED_NS] == unit->last_enabled_ns))
            unit->absence = went_offline;
        unit->last_enabled_ns = sums[GROUP_ENABLED_NS];
    }
    for (uint32_t member = 0; member < set->size; member++)
        tallies[set->members[member]] = (struct tally){
            .count = sums[GROUP_VALUES + member],
            .scale = list->events[set->members[member]].scale,
            .enabled_ns = sums[GROUP_ENABLED_NS],
            .running_ns = sums[GROUP_RUNNING_NS],
            .absence = unit->absence.reason || whole ? unit->absence : unreadable,
        };
}

/* How long CPUs were busy. Sets every `stride`th tally, one for each CPU, in nanoseconds. */
static void read_cpu_time(const struct places *places, struct tally tallies[], size_t stride)
{
    for (size_t i = 0; i < places->cpu_count; i++)
        tallies[i * stride] = (struct tally){.absence = not_listed};
    FILE *const file = cpu_ticks_open();
    if (!file)
        return;
    const double tick_ns = 1e9 / (double)sysconf(_SC_CLK_TCK);
    struct cpu_ticks ticks;
    for (size_t i = 0; i < places->cpu_count && cpu_ticks_next(file, &ticks);) {
        while (i < places->cpu_count && places->cpus[i].number < ticks.cpu)
            i++;
        if (i < places->cpu_count && places->cpus[i].number == ticks.cpu)
            tallies[i++ * stride] =
                (struct tally){.kind = TALLY_SAMPLED, .count = ticks.busy, .scale = tick_ns};
    }
    fclose(file);
}

bool sources_read(struct sources *sources, struct tally tallies[])
{
    const struct plan *const plan = sources->plan;
    const struct event_list *const list = &plan->list;
    const bool ended = sources_poll(sources);
    for (uint32_t i = 0; i < sources->unit_count * plan->set_count; i++)
        read_set(&sources->sets[i], list, tallies + (size_t)(i / plan->set_count) * list->count);

    for (uint32_t i = 0; i < list->count; i++) {
        const struct event *const event = &list->events[i];
        if (event->source == SOURCE_NONE) {
            for (size_t unit = 0; unit < sources->unit_count; unit++)
                tallies[unit * list->count + i].absence =
                    (struct excuse){event->reason, event->remedy};
        } else if (sources->from_proc[i] && sources->places->pid) {
            tallies[i] = process_usage_tally(&sources->process, event->source);
        } else if (sources->from_proc[i]) {
            read_cpu_time(sources->places, tallies + i, list->count);
        } else if (sources->may_lack_threads) {
            tallies[i].losses = sources->process.updates;
            tallies[i].loss = threads_raced;
        }
    }
    return ended;
}

void sources_close(struct sources *sources)
{
    for (uint32_t i = 0; sources->sets && i < sources->unit_count * sources->plan->set_count; i++)
        set_close(&sources->sets[i].open);
    free(sources->sets);
    process_usage_close(&sources->process);
}
