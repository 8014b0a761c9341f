#include "wrappers/mpi/map.h"

#include "base/system/memory.h"

enum { FIRST_SIZE = 8 };

struct map map_empty(void)
{
    static struct map_slot never_used;
    return (struct map){.slots = &never_used};
}

void map_clear(struct map *map)
{
    if (map->mask)
        memory_give(map->slots, ((size_t)map->mask + 1) * sizeof *map->slots);
    *map = map_empty();
}

static COLD bool grow(struct map *map)
{
    const size_t size = map->mask ? 2 * ((size_t)map->mask + 1) : FIRST_SIZE;
    const struct map larger = {memory_take(size * sizeof *map->slots), (uint32_t)size - 1,
                               map->count};
    if (!larger.slots)
        return false;
    for (size_t i = 0; i <= map->mask; i++)
        if (map->slots[i].value)
            *map_slot(&larger, map->slots[i].key) = map->slots[i];
    map_clear(map);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, uintptr_t value)
{
    if (unlikely(!map_has_room(map)) && !grow(map))
        return false;
    map_fill(map, map_slot(map, key), key, value);
    return true;
}

/* Later entries move up, so that no search ends too early. */
void map_vacate(struct map *map, struct map_slot *slot)
{
    if (!slot->value)
        return;
    const uint32_t mask = map->mask;
    uint32_t hole = (uint32_t)(slot - map->slots);
    for (uint32_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask)
        if (((at - map_home(map, map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            map->slots[hole] = map->slots[at];
            hole = at;
        }
    map->slots[hole].value = 0;
    map->count--;
}

uintptr_t map_remove(struct map *map, uint64_t key)
{
    struct map_slot *const slot = map_slot(map, key);
    const uintptr_t value = slot->value;
    map_vacate(map, slot);
    return value;
}

bool map_any(const struct map *map, uint64_t *key)
{
    for (size_t i = 0; i <= map->mask; i++)
        if (map->slots[i].value) {
            *key = map->slots[i].key;
            return true;
        }
    return false;
}
