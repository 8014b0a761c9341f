/* One call of I/O as a region, and as a part of its file's sums. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "markers/feature.h"
#include "markers/perfrt.h"
#include "wrappers/io_table.h"

/* No call has more arguments, and a function ignores those beyond its own. Some take a list. */
enum { IO_WORDS = 6 };
typedef long io_function(uintptr_t first, ...);

struct io_call {
    io_function *target;
    const char *name;
    enum io_role role;
    bool takes_stream; /* in place of a descriptor */
    perfrt_region_t region;
};

/* Makes the call, with or without measuring it. */
long io_measure(struct io_call *call, const uintptr_t words[IO_WORDS]);

/* Another library stands in for some call, and may carry it out through others. */
void io_expect_calls_in_calls(void);

extern const struct feature io_files_feature;
