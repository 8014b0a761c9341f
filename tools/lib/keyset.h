/* Numbers distinct keys in the order in which they first appear, and counts their uses. A key is
 * a text within a scope, such as a region's name under its parent. Start with {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct key {
    uint64_t scope;
    const char *text;
    uint32_t id;
    uint64_t uses;
};

struct keyset {
    struct key **keys; /* by id; it owns all the rest */
    uint32_t count;
    struct key **slots; /* a hash table, less than half full */
    uint32_t slot_count;
};

/* Keeps a copy of `text`. `uses` is 1 in a key that is new. */
const struct key *keyset_add(struct keyset *set, uint64_t scope, const char *text);

/* Null if it was never added. */
const struct key *keyset_find(const struct keyset *set, uint64_t scope, const char *text);

/* A new string such as "a, b and 3 more". */
char *keyset_joined(const struct keyset *set, uint32_t most);
