#include "tools/report/read/tallies.h"

#include "tools/lib/memory.h"

static struct tally *add(struct tallies *tallies, const char *name, const char *key, bool peak,
                         struct value value)
{
    const struct key *whole = keyset_add(&tallies->keys, 0, name);
    const struct key *own = key ? keyset_add(&tallies->keys, whole->id + 1, key) : whole;
    struct tally *tally = ELEMENT(tallies->items, tallies->count, own->id);
    tally->name = whole->text;
    tally->key = key ? own->text : NULL;
    tally->peak = peak;
    /* The sum outlives the process whose text that is. */
    if (value.excuse.reason)
        value.excuse.reason = keyset_add(&tallies->texts, 0, value.excuse.reason)->text;
    total_add_value(&tally->total, value);
    return tally;
}

void tallies_put(struct tallies *tallies, const char *name, const char *key, bool peak,
                 struct value value)
{
    add(tallies, name, NULL, peak, value);
    if (key)
        add(tallies, name, key, peak, value);
}

void tallies_merge(struct tallies *sum, const struct tallies *part, const char *owner)
{
    sum->merged++;
    for (uint32_t i = 0; i < part->count; i++) {
        const struct tally *tally = &part->items[i];
        const struct value value = tally_of(part, tally->name, tally->key);
        struct tally *merged = add(sum, tally->name, tally->key, tally->peak, value);
        merged->holders++;
        if (owner && value.number == merged->total.max)
            merged->largest = keyset_add(&sum->texts, 0, owner)->text;
    }
}

void tallies_limit(struct tallies *tallies, const char *reason)
{
    for (uint32_t i = 0; i < tallies->count; i++)
        value_limit(&tallies->items[i].total.sum, value_at_least(0, reason));
}

void tallies_replace(struct tallies *tallies, const char *name, struct value value)
{
    if (isnan(value.number))
        return;
    const struct tally *old = tallies_find(tallies, name, NULL);
    struct tally *tally = add(tallies, name, NULL, old && old->peak, value);
    tally->total = (struct total){0};
    tally->holders = tallies->merged;
    total_add_value(&tally->total, value);
}

const struct tally *tallies_find(const struct tallies *tallies, const char *name, const char *key)
{
    const struct key *whole = keyset_find(&tallies->keys, 0, name);
    const struct key *own = whole && key ? keyset_find(&tallies->keys, whole->id + 1, key) : whole;
    return own ? &tallies->items[own->id] : NULL;
}

struct value tally_of(const struct tallies *tallies, const char *name, const char *key)
{
    const struct tally *tally = tallies_find(tallies, name, key);
    if (!tally)
        return VALUE_MEANINGLESS;
    const struct tally *all_keys = key ? tallies_find(tallies, name, NULL) : tally;
    struct value value = total_value(&tally->total);
    if (tally->peak && tally->total.known)
        value.number = tally->total.max;
    /* What is missing might have had this key too. */
    if (all_keys->total.unknown || all_keys->total.sum.partial)
        value_limit(&value, (struct value){.partial = true, .excuse = all_keys->total.sum.excuse});
    if (all_keys->holders < tallies->merged)
        value_limit(&value,
                    (struct value){.partial = true, .excuse.reason = "not all have recorded it"});
    return value;
}
