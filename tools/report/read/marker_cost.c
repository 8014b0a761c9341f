#include "tools/report/read/marker_cost.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "tools/lib/memory.h"
#include "tools/report/read/counts.h"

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

static void correct(const struct process *process, struct region *region)
{
    const size_t size = process->event_count * sizeof *region->counts;
    region->raw_counts = memcpy(new_array(size, 1), region->counts, size);
    for (uint32_t e = 0; e < process->event_count; e++) {
        struct count *count = &region->counts[e];
        if (!isnan(count->value))
            count->value =
                fmax(0, count->value - (double)region->calls * process->events[e].marker_cost);
    }
}

void marker_cost_take_off(struct process *process, const char *text)
{
    if (!read_costs(process, text))
        return;
    for (uint32_t t = 0; t < process->thread_count; t++)
        for (uint32_t r = 0; r < process->threads[t].region_count; r++)
            correct(process, &process->threads[t].regions[r]);
}
