#include "tools/report/reduce/latest_calls.h"

#include "tools/lib/memory.h"

enum { MOST_STRETCHES = 64 };

void latest_calls_add(struct latest_calls *calls, const struct process *process,
                      const struct thread *thread, const struct region *region)
{
    if (thread->folded || !(region->latest_begin > 0))
        return;
    const double length = region->time / (double)(region->calls - region->inner_calls);
    if (!isfinite(length))
        return;
    const double start = (double)process->header.start_unix_ns / 1e9 + region->latest_begin;
    struct stretch added = {start, start + length};
    calls->lengths += length;
    calls->seconds += region->time;
    for (uint32_t i = calls->count; i-- > 0;) {
        struct stretch *known = &calls->stretches[i];
        if (known->start <= added.end && added.start <= known->end) {
            added = (struct stretch){fmin(added.start, known->start), fmax(added.end, known->end)};
            *known = calls->stretches[--calls->count];
        }
    }
    if (calls->count == MOST_STRETCHES) {
        calls->beyond += length;
        return;
    }
    calls->stretches = resize_array(calls->stretches, calls->count + 1, sizeof added);
    calls->stretches[calls->count++] = added;
}

double latest_calls_cover(const struct latest_calls *calls)
{
    double covered = calls->beyond;
    for (uint32_t i = 0; i < calls->count; i++)
        covered += calls->stretches[i].end - calls->stretches[i].start;
    return calls->lengths > 0 ? calls->seconds * covered / calls->lengths : 0;
}
