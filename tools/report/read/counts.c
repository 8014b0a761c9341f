#include "tools/report/read/counts.h"

#include <string.h>

#include "base/records/multiplexing.h"
#include "tools/lib/memory.h"
#include "tools/lib/record_reader.h"

static bool lacks(const struct record_columns *missing, int32_t column)
{
    return column == RECORD_NO_COLUMN ||
           (missing->bits[(uint32_t)column / 64] >> (uint32_t)column % 64 & 1);
}

/* `count` starts as zeros. It is filled in place, as a large job has millions. */
ALWAYS_INLINE void read_count(struct value *count, const struct process_event *event,
                              const uint64_t *values, const struct record_columns *missing)
{
    const int32_t times = event->running_column;
    const bool known =
        event->available && !lacks(missing, event->column) &&
        (times == RECORD_NO_COLUMN || !(lacks(missing, times) || lacks(missing, times + 1)));
    count->number = known ? (double)values[event->column] * event->scale : NAN;
    if (!known || times == RECORD_NO_COLUMN)
        return;
    const double running = (double)values[times], missed = (double)(int64_t)values[times + 1];
    const double coverage = multiplexed_coverage(running, running + missed);
    if (coverage < 1)
        *count = value_covering(coverage > 0 ? count->number / coverage : NAN, coverage);
}

static const uint64_t *values_of(const struct process *process, const struct record_region *region)
{
    return (const void *)((const char *)region + region_values_offset(&process->header));
}

static double region_cpu_time(const struct process *process, const struct process_event *event,
                              const struct record_region *region,
                              const struct record_columns *missing)
{
    const int32_t away = process->header.away_column;
    if (!event->available || lacks(missing, event->column) || lacks(missing, away))
        return NAN;
    const double ticks = (double)region->ticks - (double)(int64_t)values_of(process, region)[away];
    return ticks > 0 ? ticks * 1e9 / process->header.ticks_per_second : 0;
}

struct value *counts_of_thread(const struct process *process, const struct record_thread *thread)
{
    struct value *counts = new_array(process->event_count, sizeof *counts);
    for (uint32_t e = 0; e < process->event_count; e++)
        if (thread->flags & RECORD_THREAD_READ)
            read_count(&counts[e], &process->events[e], thread->values, &thread->missing_in_totals);
        else
            counts[e].number = NAN;
    for (uint32_t e = 0; thread->flags & RECORD_THREAD_LATE_COUNTERS && e < process->event_count;
         e++)
        if (process->events[e].running_column != RECORD_NO_COLUMN && !isnan(counts[e].number)) {
            counts[e].partial = true;
            counts[e].excuse.reason =
                "counting began only after the loader and the libraries' constructors";
        }
    return counts;
}

void counts_take(struct value *counts, const struct process *process, const uint64_t *values,
                 const struct record_columns *missing, const struct record_columns *partial,
                 const char *why)
{
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        read_count(&counts[e], event, values, missing);
        if (!isnan(counts[e].number) && (!partial || lacks(partial, event->column)))
            value_limit(&counts[e], value_at_least(0, why));
    }
}

void counts_of_region(struct value *counts, const struct process *process,
                      const struct record_thread *thread, const struct record_region *region)
{
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        if (event->cpu_time)
            counts[e].number = region_cpu_time(process, event, region, &thread->missing_in_regions);
        else
            read_count(&counts[e], event, values_of(process, region), &thread->missing_in_regions);
    }
}

void counts_add(struct value *sums, const struct value *parts, uint32_t events)
{
    for (uint32_t e = 0; e < events; e++)
        value_add(&sums[e], parts[e]);
}

/* Returns whether any event has a cost. */
static bool read_costs(struct process *process, const char *text)
{
    bool any = false;
    struct span rest = span_of(text), field;
    uint64_t cost = 0;
    for (int32_t column = -1; span_next(&rest, ' ', &field) && span_to_number(field, 10, &cost);
         column++) {
        if (column < 0)
            process->pair_cost = ticks_to_seconds(process, cost);
        for (uint32_t e = 0; e < process->event_count && column >= 0 && cost; e++) {
            struct process_event *event = &process->events[e];
            if (event->available && event->column == column) {
                event->marker_cost = (double)cost * event->scale;
                any = true;
            }
        }
    }
    return any;
}

static void correct(const struct process *process, struct region *region, struct value *raw)
{
    region->raw_counts = memcpy(raw, region->counts, process->event_count * sizeof *raw);
    for (uint32_t e = 0; e < process->event_count; e++) {
        struct value *count = &region->counts[e];
        if (!isnan(count->number))
            count->number =
                fmax(0, count->number - (double)region->calls * process->events[e].marker_cost);
    }
}

void marker_cost_take_off(struct process *process, const char *text)
{
    if (!read_costs(process, text))
        return;
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        struct value *raw = new_array(thread->region_count, process->event_count * sizeof *raw);
        for (size_t r = 0; r < thread->region_count; r++)
            correct(process, &thread->regions[r], raw + r * process->event_count);
    }
}
