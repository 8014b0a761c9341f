#include "tools/lib/keyset.h"

#include <string.h>

#include "base/text/text.h"

/* Where the key is in the table, or would be put. */
static struct key **slot_of(const struct keyset *set, uint64_t scope, const char *text)
{
    const uint64_t mixed = (span_hash(span_of(text)) + scope) * 0x9e3779b97f4a7c15;
    for (uint32_t i = (uint32_t)(mixed >> 32);; i++) {
        struct key **slot = &set->slots[i & (set->slot_count - 1)];
        if (!*slot || ((*slot)->scope == scope && strcmp((*slot)->text, text) == 0))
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

struct key *keyset_add(struct keyset *set, uint64_t scope, const char *text)
{
    struct key *found = set->count ? *slot_of(set, scope, text) : NULL;
    if (found) {
        found->uses++;
        return found;
    }
    const size_t size = strlen(text) + 1;
    struct key *key = new_array(1, sizeof *key + size);
    *key = (struct key){scope, memcpy(key + 1, text, size), set->count, .uses = 1};
    *APPEND(set->keys, set->count) = key;
    if (2 * set->count >= set->slot_count)
        grow_table(set);
    *slot_of(set, scope, text) = key;
    return give_to(set->keys, key);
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
