#include "tools/report/reduce/lives.h"

#include <stdlib.h>

#include "tools/lib/memory.h"

static const double MARGIN = 0.1;

struct edge {
    double time, change;
};

void time_span_add(struct time_span *span, const struct process *process)
{
    const uint64_t start = process->header.start_unix_ns;
    if (!span->parts++)
        span->start_unix_ns = start;
    if (start < span->start_unix_ns) {
        span->seconds += (double)(span->start_unix_ns - start) / 1e9;
        span->start_unix_ns = start;
    }
    span->seconds = fmax(span->seconds, (double)(start - span->start_unix_ns) / 1e9 +
                                            fmax(process->known_time.number, 0));
    span->unfinished += isnan(process->time);
}

struct life life_in(const struct process *process, double offset, double seconds, double weight)
{
    const double start = (double)process->header.start_unix_ns / 1e9 + offset;
    return (struct life){start + MARGIN * seconds, start + (1 - MARGIN) * seconds, weight};
}

bool life_covers(struct life life, double moment)
{
    return moment >= life.start && moment < life.end;
}

static int compare_edges(const void *left, const void *right)
{
    const struct edge *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->change, b->change);
}

double lives_peak(const void *items, uint32_t count, size_t size, double *moment)
{
    SCOPED struct edge *edges = new_array(count, 2 * sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        const struct life *life = (const void *)((const char *)items + i * size);
        edges[2 * i] = (struct edge){life->start, life->weight};
        edges[2 * i + 1] = (struct edge){life->end, -life->weight};
    }
    qsort(edges, 2 * (size_t)count, sizeof *edges, compare_edges);
    double sum = 0, most = 0;
    for (size_t i = 0; i < 2 * (size_t)count; i++) {
        sum += edges[i].change;
        if (sum > most) {
            most = sum;
            *moment = edges[i].time;
        }
    }
    return most;
}
