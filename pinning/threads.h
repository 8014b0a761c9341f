/* What decides a new thread's slot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"

/* ---- What is known of the libraries that start threads. */

struct origin {
    const char *prefix; /* of the file name */
    enum record_thread_kind kind;
    bool sizes_pool; /* from its caller's affinity, so it must see the whole list */
};

/* For a file name, which may be null. One that is not known gives application threads. */
const struct origin *origin_find(const char *file_name);

/* ---- A hexadecimal mask of any length. Bit k stands for the (k+1)th thread created. */

struct skip_mask {
    struct span digits; /* points into the parsed text; empty if no mask was given */
};

bool skip_mask_parse(struct skip_mask *mask, struct span text, struct problem *problem);
bool skip_mask_has(const struct skip_mask *mask, uint32_t bit);

/* ---- How many threads sit on each slot. */

struct slots {
    uint32_t *users;
    uint32_t count;
};

/* All free. False without memory. */
bool slots_open(struct slots *slots, uint32_t count);

/* The least used slot, lowest first. */
uint32_t slots_least_used(const struct slots *slots);

static inline void slots_take(struct slots *slots, uint32_t slot)
{
    slots->users[slot]++;
}

static inline void slots_free(struct slots *slots, uint32_t slot)
{
    slots->users[slot]--;
}
