#include "tools/lib/keyset.h"

#include <string.h>

#include "base/text/text.h"

static bool is_key(const struct key *key, uint64_t scope, const char *text)
{
    return key->scope == scope && strcmp(key->text, text) == 0;
}

/* Where the key is in the table, or would be put. */
static struct key **slot_of(const struct keyset *set, uint64_t scope, const char *text)
{
    const uint64_t mixed = (span_hash(span_of(text)) + scope) * 0x9e3779b97f4a7c15;
    for (uint32_t i = (uint32_t)(mixed >> 32);; i++) {
        struct key **slot = &set->slots[i & (set->slot_count - 1)];
        if (!*slot || is_key(*slot, scope, text))
            return slot;
    }
}

static void grow_table(struct keyset *set)
{
    release(set->slots);
    set->slot_count = 4 * set->count; /* a power of two, as the count is one then */
    set->slots = give_to(set->keys, new_array(set->slot_count, sizeof(struct key *)));
    for (uint32_t i = 0; i < set->count; i++)
        *slot_of(set, set->keys[i]->scope, set->keys[i]->text) = set->keys[i];
}

const struct key *keyset_find(const struct keyset *set, uint64_t scope, const char *text)
{
    return set->count ? *slot_of(set, scope, text) : NULL;
}

static size_t size_of_key(const char *text)
{
    return ROUND_UP(sizeof(struct key) + strlen(text) + 1, _Alignof(struct key));
}

/* The more keys a set has, the more of them share an allocation. */
static struct key *place_key(struct keyset *set, size_t size)
{
    enum { USUAL_SIZE = 64, MOST_SHARING = 64 };
    struct key *last = set->count > 1 ? set->keys[set->count - 2] : NULL;
    if (last && last->room >= size) {
        struct key *key = (void *)((char *)last + size_of_key(last->text));
        key->room = last->room - (uint32_t)size;
        return key;
    }
    const uint32_t room = USUAL_SIZE * (set->count > MOST_SHARING ? MOST_SHARING : set->count - 1);
    struct key *key = give_to(set->keys, new_array(1, size + room));
    key->room = room;
    return key;
}

static NOINLINE struct key *add_new(struct keyset *set, uint64_t scope, const char *text)
{
    struct key **place = APPEND(set->keys, set->count);
    struct key *key = *place = place_key(set, size_of_key(text));
    key->scope = scope;
    key->text = memcpy(key + 1, text, strlen(text) + 1);
    key->id = set->count - 1;
    if (2 * set->count >= set->slot_count)
        grow_table(set);
    *slot_of(set, scope, text) = key;
    return key;
}

struct key *keyset_add(struct keyset *set, uint64_t scope, const char *text)
{
    /* Threads and processes mostly repeat one another's order, and then need no hashing. */
    struct key *latest = set->count ? set->keys[set->latest] : NULL;
    struct key *key = latest ? set->keys[latest->successor] : NULL;
    if (key && !is_key(key, scope, text))
        key = *slot_of(set, scope, text);
    if (!key)
        key = add_new(set, scope, text);
    if (latest)
        latest->successor = key->id;
    set->latest = key->id;
    key->uses++;
    return key;
}

char *keyset_joined(const struct keyset *set, uint32_t most)
{
    struct builder list;
    FILE *out = builder_start(&list);
    for (uint32_t i = 0; i < set->count && i < most; i++)
        fprintf(out, "%s%s", i ? ", " : "", set->keys[i]->text);
    if (set->count > most)
        fprintf(out, " and %u more", set->count - most);
    return builder_finish(&list);
}
