/* The command line of `perfrt bench`. */
#pragma once

#include "tools/perfrt/bench/bench.h"

struct bench_options {
    const char *expression, *isa, *output;
    uint32_t kernels, levels; /* a bit for each; no level means all that exist */
    uint64_t bytes, stride;
    double seconds;
    bool random_order, json, help;
};

extern const char bench_usage[];

bool bench_read_options(int argc, char **argv, struct bench_options *options,
                        struct problem *problem);
