#include "tools/lib/numberset.h"

#include "tools/lib/memory.h"

static struct number_slot *slot_of(const struct numberset *set, uint64_t key)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15), spread = key * odd;
    for (uint32_t i = (uint32_t)((spread ^ spread >> 32) * odd >> 32);; i++) {
        struct number_slot *slot = &set->slots[i & (set->slot_count - 1)];
        if (slot->key == key || !slot->place)
            return slot;
    }
}

static COLD void grow_table(struct numberset *set)
{
    const struct numberset old = *set;
    set->slot_count = old.slot_count ? 2 * old.slot_count : 64;
    set->slots = new_array(set->slot_count, sizeof *set->slots);
    for (uint32_t i = 0; i < old.slot_count; i++)
        if (old.slots[i].place)
            *slot_of(set, old.slots[i].key) = old.slots[i];
    release(old.slots);
}

uint32_t numberset_add(struct numberset *set, uint64_t key)
{
    if (2 * set->count >= set->slot_count)
        grow_table(set);
    struct number_slot *slot = slot_of(set, key);
    if (!slot->place)
        *slot = (struct number_slot){key, ++set->count};
    return slot->place - 1;
}
