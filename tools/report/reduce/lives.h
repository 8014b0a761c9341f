/* What lived at the same time. */
#pragma once

#include "tools/report/read/process.h"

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
