/* Like a keyset, for keys that are numbers and are looked up in no order. Start with {0}. */
#pragma once

#include <stdint.h>

struct numberset {
    struct number_slot {
        uint64_t key;
        uint32_t place; /* the id plus 1, or 0 if it is free */
    } * slots;          /* a hash table, at most half full */
    uint32_t count, slot_count;
};

/* The key's id. That of a new key is `count` as it was before. */
uint32_t numberset_add(struct numberset *set, uint64_t key);
