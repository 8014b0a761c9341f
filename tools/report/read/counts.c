#include "tools/report/read/counts.h"

#include <math.h>

#include "base/multiplexing.h"
#include "tools/lib/memory.h"

static const struct count UNKNOWN = {NAN, 1};

double ticks_to_seconds(const struct process *process, uint64_t ticks)
{
    return (double)ticks / process->header.ticks_per_second;
}

static bool lacks(const struct record_columns *missing, int32_t column)
{
    return column == RECORD_NO_COLUMN || (missing->bits[column / 64] >> column % 64 & 1);
}

static struct count read_count(const struct process_event *event, const uint64_t *values,
                               const struct record_columns *missing)
{
    if (!event->available || lacks(missing, event->column))
        return UNKNOWN;
    const struct count exact = {(double)values[event->column] * event->scale, 1};
    const int32_t times = event->running_column;
    if (times == RECORD_NO_COLUMN)
        return exact;
    if (lacks(missing, times) || lacks(missing, times + 1))
        return UNKNOWN;

    const double running = (double)values[times];
    const double missed = (double)(int64_t)values[times + 1];
    const double coverage = multiplexed_coverage(running, running + missed);
    return coverage > 0 ? (struct count){exact.value / coverage, coverage} : UNKNOWN;
}

static struct count region_cpu_time(const struct process *process,
                                    const struct process_event *event,
                                    const struct record_region *region,
                                    const struct record_columns *missing)
{
    const int32_t away = process->header.away_column;
    if (!event->available || lacks(missing, event->column) || lacks(missing, away))
        return UNKNOWN;
    const double ticks = (double)region->ticks - (double)(int64_t)region->values[away];
    return (struct count){ticks > 0 ? ticks * 1e9 / process->header.ticks_per_second : 0, 1};
}

struct count *counts_of_thread(const struct process *process, const struct record_thread *thread)
{
    struct count *counts = new_array(process->event_count, sizeof *counts);
    for (uint32_t e = 0; e < process->event_count; e++)
        counts[e] =
            thread->flags & RECORD_THREAD_READ
                ? read_count(&process->events[e], thread->values, &thread->missing_in_totals)
                : UNKNOWN;
    return counts;
}

struct count *counts_of_region(const struct process *process, const struct record_thread *thread,
                               const struct record_region *region)
{
    struct count *counts = new_array(process->event_count, sizeof *counts);
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        counts[e] = event->cpu_time
                        ? region_cpu_time(process, event, region, &thread->missing_in_regions)
                        : read_count(event, region->values, &thread->missing_in_regions);
    }
    return counts;
}

void counts_add(struct count *sums, const struct count *parts, uint32_t events)
{
    for (uint32_t e = 0; e < events; e++) {
        sums[e].value += parts[e].value;
        if (parts[e].coverage < sums[e].coverage)
            sums[e].coverage = parts[e].coverage;
    }
}
