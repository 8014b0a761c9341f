/* A hash table from handles or ranks to pointers or numbers, for one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

struct map_slot {
    uint64_t key;
    uintptr_t value; /* 0 if the slot is free */
};

/* At most half of its slots are in use. */
struct map {
    struct map_slot *slots;
    uint32_t mask, count;
};

struct map map_empty(void);
void map_clear(struct map *map);

ALWAYS_INLINE uint32_t map_home(const struct map *map, uint64_t key)
{
    return (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 36) & map->mask;
}

/* The key's slot, or the free one in which the search for it ends. */
ALWAYS_INLINE struct map_slot *map_slot(const struct map *map, uint64_t key)
{
    uint32_t at = map_home(map, key);
    while (unlikely(map->slots[at].key != key) && map->slots[at].value)
        at = (at + 1) & map->mask;
    return &map->slots[at];
}

ALWAYS_INLINE uintptr_t map_get(const struct map *map, uint64_t key)
{
    return map_slot(map, key)->value;
}

ALWAYS_INLINE bool map_has_room(const struct map *map)
{
    return 2 * map->count < map->mask;
}

/* If it has room: `slot` is the key's. */
ALWAYS_INLINE void map_fill(struct map *map, struct map_slot *slot, uint64_t key, uintptr_t value)
{
    map->count += !slot->value;
    *slot = (struct map_slot){key, value};
}

/* Adds or replaces. False without memory. */
bool map_put(struct map *map, uint64_t key, uintptr_t value);

/* Takes a free slot too. Others may move. */
void map_vacate(struct map *map, struct map_slot *slot);

/* Returns its value. */
uintptr_t map_remove(struct map *map, uint64_t key);

/* The key of any entry. False if there is none. */
bool map_any(const struct map *map, uint64_t *key);
