/* A region for each value of a wrapped function's argument. */
#pragma once

#include <stdint.h>

#include "base/prototypes/prototype.h"
#include "markers/perfrt.h"

enum { SPLIT_MAX_VALUES = 64 };

struct split_regions {
    uint32_t count;
    perfrt_region_t other;
    uint64_t values[SPLIT_MAX_VALUES];
    perfrt_region_t regions[SPLIT_MAX_VALUES];
};

/* `argument` is the word that the function was given. Not positive if there is no region. */
perfrt_region_t split_region(struct split_regions *known, const struct prototype *prototype,
                             uint64_t argument);
