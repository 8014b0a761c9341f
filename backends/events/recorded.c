#include "backends/events/events.h"

#include "base/records/writer.h"

void record_add_event(const struct event *event, int32_t column, int32_t running_column)
{
    const bool unavailable = event->source == SOURCE_NONE;
    struct record_event described = {
        .name = record_add_text(RECORD_TEXT_STRING, span_of(event->name)),
        .unit = record_shared_string(event->unit),
        .reason = unavailable ? record_shared_string(event->reason) : 0,
        .remedy = unavailable ? record_shared_string(event->remedy) : 0,
        .flags =
            (event->source == SOURCE_CPU_CLOCK ? RECORD_EVENT_CPU_TIME : 0U) |
            (event->source == SOURCE_SOCKET ? RECORD_EVENT_SOCKET : 0U) |
            (event->source == SOURCE_PERF && !event->count_kernel ? RECORD_EVENT_USER_ONLY : 0U),
        .column = column,
        .running_column = running_column,
        .scale = event->scale,
    };
    record_ref unused;
    struct record_event *block = record_reserve(RECORD_EVENT, sizeof *block, &unused);
    if (!block)
        return;
    described.block = block->block;
    *block = described;
    record_commit();
}
