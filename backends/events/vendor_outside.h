/* The modules of backends/events/vendor.h, run by another process for each question:
 *
 *     perfrt --vendor-names SOURCE open | each | find NAME
 *
 * It prints a struct vendor_answer; after `each`, also names and descriptions, all terminated. */
#pragma once

#include <stdint.h>

#include "backends/events/vendor.h"

#define VENDOR_COMMAND "--vendor-names"

struct vendor_answer {
    uint32_t size; /* of this struct, since the two may come from different builds */
    bool found;
    struct vendor_codes codes;
    struct problem trouble;
};

const struct vendor_module *vendor_outside(enum vendor_source source);
