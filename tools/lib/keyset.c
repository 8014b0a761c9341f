#include "tools/lib/keyset.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"

static int compare_keys(const void *left, const void *right)
{
    const struct key *a = left, *b = right;
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    return strcmp(a->text, b->text);
}

const struct key *keyset_find(const struct keyset *set, uint64_t scope, const char *text)
{
    struct key *const *found =
        tfind(&(struct key){.scope = scope, .text = text}, &set->tree, compare_keys);
    return found ? *found : NULL;
}

const struct key *keyset_add(struct keyset *set, uint64_t scope, const char *text)
{
    const struct key *found = keyset_find(set, scope, text);
    if (found) {
        set->keys[found->id]->uses++;
        return found;
    }
    const size_t size = strlen(text) + 1;
    struct key *key = new_array(1, sizeof *key + size);
    *key = (struct key){scope, memcpy(key + 1, text, size), set->count, 1};
    allocated(tsearch(key, &set->tree, compare_keys));
    *APPEND(set->keys, set->count) = key;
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

void keyset_free(struct keyset *set)
{
    tdestroy(set->tree, free);
    free(set->keys);
    *set = (struct keyset){0};
}
