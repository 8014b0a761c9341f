/* The numbers that features have left in a record, by name and key. Start with {0}. */
#pragma once

#include "tools/lib/keyset.h"
#include "tools/lib/value.h"

struct tally {
    const char *name;
    const char *key; /* null for all keys together */
    bool peak;       /* the largest part counts, not the sum */
    struct total total;
    uint64_t holders;    /* of the merged tallies, those that had it */
    const char *largest; /* who had the largest part, if that was told */
};

struct tallies {
    struct keyset keys, texts;
    struct tally *items; /* by id in `keys` */
    uint32_t count;
    uint64_t merged;
};

/* Adds one block of a record. `key` may be null. */
void tallies_put(struct tallies *tallies, const char *name, const char *key, bool peak,
                 struct value value);

/* A name that only some of the merged have becomes partial. `owner` names the part, or is null. */
void tallies_merge(struct tallies *sum, const struct tallies *part, const char *owner);

/* After the last merge: makes each a lower bound, unless `reason` is null. */
void tallies_limit(struct tallies *tallies, const char *reason);

/* Likewise: sets one without keys to what is known better from elsewhere, if that is a number. */
void tallies_replace(struct tallies *tallies, const char *name, struct value value);

/* For a tally that only those need have who had something to add. Null if none did. */
const struct tally *tallies_find(const struct tallies *tallies, const char *name, const char *key);

/* `key` may be null. Meaningless if nothing recorded it. */
struct value tally_of(const struct tallies *tallies, const char *name, const char *key);
