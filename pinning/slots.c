#include "pinning/slots.h"

#include "base/system/memory.h"

bool slots_open(struct slots *slots, uint32_t count)
{
    *slots = (struct slots){memory_take(count * sizeof *slots->users), count};
    return slots->users != NULL;
}

uint32_t slots_least_used(const struct slots *slots)
{
    uint32_t best = 0;
    for (uint32_t slot = 1; slot < slots->count && slots->users[best]; slot++)
        if (slots->users[slot] < slots->users[best])
            best = slot;
    return best;
}
