#include "backends/counters/meter.h"

#include <string.h>

#include "backends/counters/usage.h"
#include "base/system/float_state.h"
#include "base/system/memory.h"
#include "base/system/own_io.h"

/* So many pairs through the kernel cost what a helper process does. */
enum { BEGINS_WORTH_A_WATCH = 64 };

static const uint32_t never_changes;

size_t meter_storage_size(const struct plan *plan)
{
    return (plan->slots + 2 * plan->counters) * sizeof(uint64_t) +
           plan->columns * sizeof(struct column_undo) +
           (plan->counters + 1) * sizeof(struct live_counter);
}

static bool all_counters_are_readable(const struct counters *counters)
{
    for (uint32_t g = 0; g < counters->plan->groups; g++)
        for (uint32_t i = 0; i < counters->groups[g].set->size; i++) {
            perf_page *page = counters->groups[g].counters[i].page;
            if (!page || !page->cap_bit0_is_deprecated || !page->cap_user_rdpmc ||
                counters->groups[g].set->kernel_reads_only)
                return false;
        }
    return true;
}

/* Time off the CPU is elapsed time less CPU time. The switch came after the last marker, so any
 * more than that is time stolen by a hypervisor, which must not all land in one short region. */
static void account_away(struct meter *meter, uint64_t cpu_ns, uint64_t ticks)
{
    KEEP_FLOAT_STATE;
    const double on_cpu = (double)(int64_t)(cpu_ns - meter->cpu_ns) * ticks_per_second() * 1e-9;
    const int64_t away = (int64_t)(ticks - meter->cpu_ticks) - (int64_t)on_cpu + meter->away_debt;
    const int64_t possible = (int64_t)(ticks - meter->last_marker);
    meter->away_debt = away < 0 ? away : 0;
    if (away > 0 && possible > 0)
        meter->usage[SLOT_CPU_TIME] += (uint64_t)(away < possible ? away : possible);
    meter->cpu_ns = cpu_ns;
    meter->cpu_ticks = ticks;
}

static void read_counts(struct meter *meter)
{
    struct counters *counters = meter->counters;
    if (!usage_read_counts(meter->usage)) {
        usage_count_columns(counters->plan, &counters->missing);
        return;
    }
    counters_leave_out_own(counters, meter->usage);
}

/* Returns the moment for which the figures hold. There is one more try if a switch comes between
 * the calls, but no third: under a tracer, every system call is a switch. */
static uint64_t read_scheduling(struct meter *meter)
{
    const struct plan *plan = meter->counters->plan;
    const bool wants_cpu_time = plan->usage_columns[SOURCE_CPU_CLOCK] != RECORD_NO_COLUMN;
    uint64_t cpu_ns = 0, ticks = 0;
    for (uint32_t attempt = 0; attempt < 2; attempt++) {
        const uint32_t before = *meter->watch;
        if (plan->counts_faults || plan->usage_columns[SOURCE_SWITCHES] != RECORD_NO_COLUMN)
            read_counts(meter);
        if (wants_cpu_time)
            cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        const uint32_t after = *meter->watch;
        ticks = ticks_now();
        /* Without a page, `seen` never matches. */
        meter->seen = meter->watch_page ? after : after + 1;
        if (after == before)
            break;
    }
    if (wants_cpu_time && !clock_is_allowed())
        columns_add(&meter->counters->missing, plan->usage_columns[SOURCE_CPU_CLOCK]);
    else if (wants_cpu_time)
        account_away(meter, cpu_ns, ticks);
    return ticks;
}

static void watch_switches(struct meter *meter)
{
    meter->watch_page = perf_map_switch_watch(meter->counters->tid);
    meter->watch = meter->watch_page ? &meter->watch_page->lock : &never_changes;
    meter->rereads = meter->watch_page && meter->counters->plan->counts_scheduling;
}

void meter_start_watch(struct meter *meter)
{
    const struct plan *plan = meter->counters->plan;
    meter->may_be_quick = ticks_come_from_cpu && !plan->counts_faults &&
                          all_counters_are_readable(meter->counters) &&
                          (!plan->groups || pmc_sequence(&meter->spare_sequence));
    if (plan->counts_scheduling || meter->may_be_quick)
        watch_switches(meter);
    meter->may_be_quick &= meter->watch_page != NULL;
    meter->seen = 1; /* an odd one never matches */
}

void meter_renew_watch(struct meter *meter)
{
    if (!meter->watch_page)
        return;
    perf_unmap(meter->watch_page);
    meter_start_watch(meter);
}

bool meter_open(struct meter *meter, struct counters *counters, bool defers_watch)
{
    const struct plan *plan = counters->plan;
    *meter = (struct meter){.watch = &never_changes, .counters = counters};
    if (!plan->slots)
        return true;
    meter->groups = counters->groups;
    meter->groups_end = counters->groups + plan->groups;
    meter->full = memory_take(meter_storage_size(plan));
    if (!meter->full)
        return false;
    memset(meter->full, 0, meter_storage_size(plan));
    meter->raw = meter->full + plan->slots;
    meter->at_end = meter->raw + plan->counters;
    meter->undo = (struct column_undo *)(meter->at_end + plan->counters);
    meter->live = (struct live_counter *)(meter->undo + plan->columns);

    if (plan->counts_scheduling) {
        meter->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        meter->last_marker = meter->cpu_ticks = ticks_now();
    }
    if (defers_watch)
        meter->begins_until_watch = BEGINS_WORTH_A_WATCH;
    else
        meter_start_watch(meter);
    read_scheduling(meter);
    return true;
}

void meter_close(struct meter *meter)
{
    perf_unmap(meter->watch_page);
    if (meter->full)
        memory_give(meter->full, meter_storage_size(meter->counters->plan));
    *meter = (struct meter){0};
}

/* False unless every member of the group is on a hardware counter now. */
static bool note_live_group(const struct meter *meter, const struct counter_group *group,
                            struct live_counter *live)
{
    for (uint32_t i = 0; i < group->set->size; i++) {
        perf_page *page = group->counters[i].page;
        const uint32_t seen = page->lock, width = page->pmc_width;
        uint32_t source;
        if (!pmc_source(page->index, &source) || !page->cap_user_rdpmc || !width || width > 64)
            return false;
        live[i] = (struct live_counter){
            .lock = &page->lock,
            .seen = seen,
            .source = source,
            .offset = (uint64_t)page->offset,
            .mask = UINT64_MAX >> (64 - width),
            .slot = group->slot + GROUP_VALUES + i,
            .column = group->set->column + i,
            .undo = &meter->undo[group->set->column + i],
        };
    }
    live[group->set->size - 1].running_column = group->set->column + group->set->size;
    return true;
}

/* Each set must be running on one of its PMUs. */
void meter_prepare_quick(struct meter *meter, const uint64_t *snapshot)
{
    const struct counters *counters = meter->counters;
    const struct plan *plan = counters->plan;
    meter->quick = false;
    if (!meter->may_be_quick || meter->has_unread)
        return;
    struct live_counter *live = meter->live;
    for (uint32_t g = 0; g < plan->groups; g += counters->groups[g].set->pmus) {
        uint32_t pmu = 0;
        while (!note_live_group(meter, &counters->groups[g + pmu], live))
            if (++pmu == counters->groups[g].set->pmus)
                return;
        live += counters->groups[g].set->size;
    }
    if (plan->groups) {
        *live = (struct live_counter){.source = PMC_END};
        /* The program may have taken the thread's registration away. */
        meter->sequence = pmc_sequence(&meter->spare_sequence);
        if (!meter->sequence)
            return;
        KEEP_FLOAT_STATE;
        meter->ns_per_tick = (uint64_t)(1e9 * (1 << 24) / ticks_per_second());
    }
    memcpy(meter->full, snapshot, plan->slots * sizeof *snapshot);
    meter->full_ticks = cpu_ticks();
    meter->quick = !meter_was_switched(meter);
}

void meter_note_unread(struct meter *meter)
{
    for (const struct counter_group *group = meter->groups; group != meter->groups_end; group++)
        if (group->was_unread)
            counters_lose(meter->counters, group->set, LOSS_CLOSED);
    meter->has_unread = false;
}

void meter_read_usage(struct meter *meter, uint64_t *snapshot)
{
    if (meter_was_switched(meter))
        read_scheduling(meter);
    else if (meter->counters->plan->counts_faults)
        read_counts(meter);
    memcpy(snapshot, meter->usage, sizeof meter->usage);
}

void meter_read_groups(struct meter *meter, uint64_t *snapshot)
{
    for (struct counter_group *group = meter->groups; group != meter->groups_end; group++)
        if (!counter_group_read(group, snapshot))
            meter->has_unread = group->was_unread = true;
}

void meter_count_own_bytes(const struct counter_group *from, const struct counter_group *to,
                           long sign)
{
    for (; from != to; from++)
        own_io_add_read(from->leader.fd, sign * (long)from->bytes);
}

uint64_t meter_read_at_begin(struct meter *meter, uint64_t *snapshot)
{
    for (bool may_retry = meter->rereads;; may_retry = false) {
        meter_read_usage(meter, snapshot);
        meter_read_groups(meter, snapshot);
        const uint64_t ticks = ticks_now();
        if (!may_retry || !meter_was_switched(meter))
            return meter->last_marker = ticks;
    }
}

uint64_t meter_finish_at_end(struct meter *meter, uint64_t *snapshot, uint64_t ticks,
                             uint32_t watched)
{
    if (watched != meter->seen)
        ticks = read_scheduling(meter);
    else if (meter->counters->plan->counts_faults)
        read_counts(meter);
    memcpy(snapshot, meter->usage, sizeof meter->usage);
    meter->last_marker = ticks;
    meter_prepare_quick(meter, snapshot);
    /* After a move to another kind of core, the group that stopped has more than was read. */
    if (meter->groups != meter->groups_end && *meter->watch != watched)
        meter->quick = false;
    return ticks;
}

/* The offset and the raw value give the count's low bits. The counter has gained less than its
 * range since `last`, or an overflow would have changed its page. */
static uint64_t count_of(const struct live_counter *live, uint64_t raw, uint64_t last)
{
    return last + ((live->offset + raw - last) & live->mask);
}

void meter_complete(const struct meter *meter, uint64_t *snapshot, const uint64_t *raw,
                    uint64_t ticks)
{
    const struct counters *counters = meter->counters;
    const struct live_counter *live = meter->live;
    const uint64_t since = meter_ticks_to_ns(meter, ticks - meter->full_ticks);
    memcpy(snapshot, meter->full, sizeof meter->usage);

    for (uint32_t g = 0; g < counters->plan->groups; g++) {
        const struct counter_group *group = &counters->groups[g];
        uint64_t *const reading = snapshot + group->slot;
        const uint64_t *const last = meter->full + group->slot;
        if (live->slot == group->slot + GROUP_VALUES) {
            for (uint32_t member = 0; member < group->set->size; member++, live++)
                snapshot[live->slot] = count_of(live, *raw++, meter->full[live->slot]);
            reading[GROUP_RUNNING_NS] = last[GROUP_RUNNING_NS] + since;
        } else {
            memcpy(reading, last, group->bytes);
        }
        reading[GROUP_ENABLED_NS] = last[GROUP_ENABLED_NS] + since;
    }
}

void meter_add(const struct meter *meter, uint64_t *columns, uint64_t call, const uint64_t *from,
               const uint64_t *to)
{
    const struct plan *plan = meter->counters->plan;
    for (uint32_t column = 0; column < plan->columns; column++)
        meter_note_undo(&meter->undo[column], columns[column], call);
    plan_add_difference(plan, columns, from, to);
}

void meter_undo(const struct meter *meter, uint64_t *columns, uint64_t call)
{
    for (uint32_t column = 0; meter->undo && column < meter->counters->plan->columns; column++)
        if (meter->undo[column].call == call)
            columns[column] = meter->undo[column].before;
}
