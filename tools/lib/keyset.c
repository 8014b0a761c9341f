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

static NOINLINE struct key *add_new(struct keyset *set, uint64_t scope, const char *text)
{
    const size_t size = strlen(text) + 1;
    struct key *key = new_array(1, sizeof *key + size);
    *key = (struct key){scope, memcpy(key + 1, text, size), set->count, .uses = 0};
    *APPEND(set->keys, set->count) = key;
    if (2 * set->count >= set->slot_count)
        grow_table(set);
    *slot_of(set, scope, text) = key;
    return give_to(set->keys, key);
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
