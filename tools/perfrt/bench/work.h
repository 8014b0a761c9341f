/* One thread's part in a figure: its data, the kernel, and the check of what the kernel did. */
#pragma once

#include "tools/perfrt/bench/bench.h"

struct work {
    const struct bench *bench;
    enum kernel kernel;
    void *mapping;
    size_t mapping_bytes;
    double *arrays[3];
    size_t array_bytes;
    uint64_t sum;          /* load: of one pass */
    uint64_t links, steps; /* latency: in the chain, and taken so far */
    void *at;
    bool wrong;
};

/* The most that is at most `bytes` and suits the kernel; may be 0. */
uint64_t work_fit(const struct bench *bench, enum kernel kernel, uint64_t bytes);

/* The bytes, operations or loads of one pass. */
double work_in_pass(const struct bench *bench, const struct figure *figure);

/* Call it on the thread's CPU, so that the memory is local. Returns 0 or an errno. */
int work_start(struct work *work, const struct bench *bench, const struct figure *figure);

/* Reads all the data once, to fetch back into the caches what other programs pushed out. */
void work_warm(const struct work *work);

void work_run(struct work *work, uint64_t passes);

/* Frees the data. False if any result was wrong. */
bool work_finish(struct work *work);
