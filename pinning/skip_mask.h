/* A hexadecimal mask of any length. Bit k stands for the (k+1)th thread created. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

struct skip_mask {
    struct span digits; /* points into the parsed text; empty if no mask was given */
};

bool skip_mask_parse(struct skip_mask *mask, struct span text, struct problem *problem);
bool skip_mask_has(const struct skip_mask *mask, uint32_t bit);
