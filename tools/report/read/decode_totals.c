/* The blocks that hold totals of their own: sockets and tallies. */
#include <string.h>

#include "backends/sockets/reader.h"
#include "base/records/multiplexing.h"
#include "base/records/reasons.h"
#include "tools/lib/memory.h"
#include "tools/report/read/decoder.h"

static bool decode_socket_count(const struct decoder *decoder,
                                const struct record_socket_count *from, struct value *count)
{
    if ((from->flags & RECORD_SOCKET_UNKNOWN) || !isfinite(from->value)) {
        *count = VALUE_UNKNOWN;
        return follow_text(decoder, from->reason, &count->excuse.reason) &&
               follow_text(decoder, from->remedy, &count->excuse.remedy);
    }
    *count = value_covering(
        from->value, multiplexed_coverage((double)from->running_ns, (double)from->enabled_ns));
    count->may_have_wrapped = from->flags & RECORD_SOCKET_GAP;
    return true;
}

bool decode_sockets(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_sockets *block = data;
    struct process *process = decoder->process;
    const uint64_t cells = (uint64_t)block->sockets * block->events;
    struct region region = {0};
    if (!cells || block->sockets > MOST_SOCKETS || block->events != process->socket_event_count ||
        cells > (block->block.size - sizeof *block) / sizeof *block->counts ||
        !follow_name(decoder, block->region, &region))
        return false;
    *index = process->socket_span_count;
    struct socket_spans *spans = APPEND(process->socket_spans, process->socket_span_count);
    *spans = (struct socket_spans){.region = region.name,
                                   .kind = region.kind,
                                   .sockets = block->sockets,
                                   .spans = block->spans,
                                   .first_ns = block->first_ns,
                                   .last_ns = block->last_ns,
                                   .time = (double)block->ns / 1e9,
                                   .counts = new_array(cells, sizeof *spans->counts)};
    for (uint64_t cell = 0; cell < cells; cell++) {
        process->socket_events[cell % block->events].level |=
            (block->counts[cell].flags & RECORD_SOCKET_LEVEL) != 0;
        if (!decode_socket_count(decoder, &block->counts[cell], &spans->counts[cell]))
            return false;
    }
    return true;
}

/* Null if `owner` is neither 0, a thread nor a region. */
static struct tallies *tallies_of_owner(const struct decoder *decoder, record_ref owner)
{
    struct process *process = decoder->process;
    const struct decoded *region = follow(decoder, owner, RECORD_REGION);
    const struct record_region *block =
        region ? (const void *)(decoder->snapshot->bytes + owner) : NULL;
    const struct decoded *thread = follow(decoder, block ? block->thread : owner, RECORD_THREAD);
    if (!thread)
        return owner ? NULL : &process->tallies;
    return region ? &process->threads[thread->index].regions[region->index].tallies
                  : &process->threads[thread->index].tallies;
}

bool decode_tally(struct decoder *decoder, const void *data, uint32_t *index)
{
    const struct record_tally *block = data;
    struct tallies *tallies = tallies_of_owner(decoder, block->owner);
    struct value value =
        block->flags & RECORD_TALLY_UNKNOWN ? VALUE_UNKNOWN : value_of((double)block->value);
    value.partial = !isnan(value.number) && (block->flags & RECORD_TALLY_PARTIAL);
    const char *name, *key;
    if (!tallies || !follow_text(decoder, block->name, &name) || !name ||
        !follow_text(decoder, block->key, &key) ||
        (isnan(value_whole(value)) && !follow_text(decoder, block->reason, &value.excuse.reason)))
        return false;
    if (value.excuse.reason && !strcmp(value.excuse.reason, TALLY_AWAITS_END))
        value.excuse.reason = why_not_to_end(decoder->process);
    /* Other keys may be among the blocks that were never saved. */
    if (key && decoder->process->header.unsaved_bytes)
        value_limit(&value, value_at_least(0, process_loss(decoder->process)));
    if (block->owner || !reach_replaces_tally(&decoder->reach, name))
        tallies_put(tallies, name, key, block->flags & RECORD_TALLY_PEAK, value);
    *index = 0;
    return true;
}
