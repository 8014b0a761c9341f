/* Numbers distinct keys in the order in which they first appear, and counts their uses. A key is
 * a text within a scope, such as a region's name under its parent. Start with {0}. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tools/lib/memory.h"

struct key {
    uint64_t scope;
    const char *text;
    uint32_t id;
    uint32_t value; /* for the caller; 0 at first */
    uint64_t uses;
    uint32_t successor; /* the id that was added after it last time */
    uint32_t room;      /* the bytes behind its text that later keys can have */
};

struct keyset {
    struct key **keys; /* by id; it owns all the rest */
    uint32_t count, latest;
    struct key **slots; /* a hash table, less than half full */
    uint32_t slot_count;
};

/* Keeps a copy of `text`. `uses` is 1 in a key that is new. */
struct key *keyset_add(struct keyset *set, uint64_t scope, const char *text);

/* Adds a formatted text, in scope 0. */
#define keyset_add_text(set, ...)                                                                  \
    ({                                                                                             \
        SCOPED_STRING added_text = new_string(__VA_ARGS__);                                        \
        keyset_add(set, 0, added_text);                                                            \
    })

/* Null if it was never added. */
const struct key *keyset_find(const struct keyset *set, uint64_t scope, const char *text);

/* A new string such as "a, b and 3 more". */
char *keyset_joined(const struct keyset *set, uint32_t most);
