/* The figures of `perfrt bench`, for people and for programs. */
#pragma once

#include <stdio.h>

#include "tools/perfrt/bench/bench.h"

struct size_text {
    char text[24];
};

/* Such as "1.5 GiB". */
struct size_text size_text(uint64_t bytes);

void bench_print_table(const struct bench *bench, FILE *out);
void bench_print_json(const struct bench *bench, FILE *out);
