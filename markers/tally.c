#include "markers/tally.h"

#include <string.h>

#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"

struct entry {
    const struct measure *measure;
    struct record_tally *block;
    struct entry *next;
    size_t key_length;
    char key[];
};

/* Large, but only the pages in use take memory. */
static struct entry **buckets;
static struct entry *unkeyed_of_process;
static uint32_t key_count;

static struct entry **chain_of(const struct measure *measure, record_ref owner, struct span key)
{
    /* Most processes have no others, and so need no table. */
    if (!owner && !key.length)
        return &unkeyed_of_process;
    if (!buckets && !(buckets = memory_take(TALLIES_MOST_KEYS * sizeof(struct entry *))))
        return NULL;
    const uint64_t hash = span_hash(key) + (uintptr_t)measure + owner / RECORD_ALIGN;
    return &buckets[hash % TALLIES_MOST_KEYS];
}

static struct record_tally *add_block(const struct measure *measure, record_ref owner,
                                      struct span key)
{
    const record_ref name = record_shared_string(measure->name);
    const record_ref key_text = key.length ? record_add_text(RECORD_TEXT_STRING, key) : 0;
    record_ref unused;
    struct record_tally *block = name && (key_text || !key.length)
                                     ? record_reserve(RECORD_TALLY, sizeof *block, &unused)
                                     : NULL;
    if (!block)
        return NULL;
    block->name = name;
    block->key = key_text;
    block->owner = owner;
    block->flags = measure->is_peak ? RECORD_TALLY_PEAK : 0;
    record_commit();
    return block;
}

struct record_tally *tally_find(const struct measure *measure, record_ref owner, struct span key)
{
    LOCKED;
    struct entry **const chain = chain_of(measure, owner, key);
    for (const struct entry *entry = chain ? *chain : NULL; entry; entry = entry->next)
        if (entry->measure == measure && entry->block->owner == owner &&
            entry->key_length == key.length &&
            (!key.length || !memcmp(entry->key, key.at, key.length)))
            return entry->block;
    if (key.length && key_count >= TALLIES_MOST_KEYS && !span_is(key, TALLY_OTHERS))
        return tally_find(measure, owner, span_of(TALLY_OTHERS));

    struct entry *const entry = chain ? memory_take(sizeof *entry + key.length) : NULL;
    if (!entry || !(entry->block = add_block(measure, owner, key))) {
        memory_give(entry, sizeof *entry + key.length);
        return NULL;
    }
    entry->measure = measure;
    entry->key_length = key.length;
    if (key.length)
        memcpy(entry->key, key.at, key.length);
    entry->next = *chain;
    *chain = entry;
    key_count += key.length > 0;
    return entry->block;
}

void tally_add(struct record_tally *tally, uint64_t amount)
{
    if (!tally)
        return;
    uint64_t before = __atomic_load_n(&tally->value, __ATOMIC_RELAXED);
    if (!(tally->flags & RECORD_TALLY_PEAK))
        __atomic_fetch_add(&tally->value, amount, __ATOMIC_RELAXED);
    else
        while (before < amount && !__atomic_compare_exchange_n(&tally->value, &before, amount, true,
                                                               __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            ;
}

void tally_set(struct record_tally *tally, uint64_t total)
{
    if (tally)
        tally->value = total;
}

void tally_qualify(struct record_tally *tally, uint32_t flag, const char *reason)
{
    if (!tally)
        return;
    LOCKED;
    tally->reason = record_shared_string(reason);
    tally->flags = (tally->flags & RECORD_TALLY_PEAK) | flag;
}

void tallies_forget(void)
{
    buckets = NULL;
    unkeyed_of_process = NULL;
    key_count = 0;
}
