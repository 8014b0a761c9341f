/* When processes and threads lived, and which at the same time. */
#pragma once

#include "tools/report/read/process.h"

/* From the earliest start to the latest known end. Start with {0}. */
struct time_span {
    uint64_t start_unix_ns;
    double seconds;
    uint64_t parts, unfinished;
};

void time_span_add(struct time_span *span, const struct process *process);

struct life {
    double start, end; /* Unix time */
    double weight;
};

/* It starts `offset` seconds after the process. */
struct life life_in(const struct process *process, double offset, double seconds, double weight);

/* Whether it lived at that moment. Its first and last tenth do not count: one that takes over from
 * another is not its contemporary. */
bool life_covers(struct life life, double moment);

/* The largest sum of weights at one moment, and that moment. Each of the `count` items, of `size`
 * bytes, starts with a life. */
double lives_peak(const void *items, uint32_t count, size_t size, double *moment);
