#include "wrappers/split.h"

#include <inttypes.h>
#include <string.h>

#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/life_cycle.h"
#include "markers/names.h"

/* Both architectures are little-endian. */
static uint64_t value_of(const struct c_type *type, uint64_t argument)
{
    uint64_t value = argument;
    if (type->stars)
        memcpy(&value, (const void *)argument, type->bytes);
    const uint32_t spare_bits = 64 - 8U * type->bytes;
    value <<= spare_bits;
    return type->is_signed ? (uint64_t)((int64_t)value >> spare_bits) : value >> spare_bits;
}

static perfrt_region_t find(const struct split_regions *known, uint32_t count, uint64_t value)
{
    for (uint32_t i = 0; i < count; i++)
        if (known->values[i] == value)
            return known->regions[i];
    return 0;
}

/* A null `value` stands for all the others. */
static perfrt_region_t make_region(const struct prototype *prototype, const uint64_t *value)
{
    const size_t size = PROTOTYPE_MAX_NAME + 256;
    char *name = memory_take(size);
    if (!name)
        return -ENOMEM;
    const struct split *split = &prototype->split;
    text_append(name, size, "%.*s %s%.*s=", (int)prototype->name.length, prototype->name.at,
                c_token_is_name(split->name) ? "" : "arg", SPAN_ARGS(split->name));
    if (!value)
        text_append(name, size, "other");
    else if (split->type.is_signed)
        text_append(name, size, "%" PRId64, (int64_t)*value);
    else
        text_append(name, size, "%" PRIu64, *value);
    const perfrt_region_t region = names_handle(RECORD_KIND_CALL, span_of(name));
    memory_give(name, size);
    return region;
}

static COLD perfrt_region_t add(struct split_regions *known, const struct prototype *prototype,
                                const uint64_t *value)
{
    if (!process_ready())
        return 0;
    KEEP_ERRNO;
    LOCKED;
    const uint32_t count = known->count;
    perfrt_region_t region = value ? find(known, count, *value) : 0;
    if (region)
        return region;
    const bool is_other = !value || count == SPLIT_MAX_VALUES;
    region = make_region(prototype, is_other ? NULL : value);
    if (region <= 0) {
        process_count(&process.header->dropped_calls);
    } else if (is_other) {
        __atomic_store_n(&known->other, region, __ATOMIC_RELEASE);
    } else {
        known->values[count] = *value;
        known->regions[count] = region;
        __atomic_store_n(&known->count, count + 1, __ATOMIC_RELEASE);
    }
    return region;
}

perfrt_region_t split_region(struct split_regions *known, const struct prototype *prototype,
                             uint64_t argument)
{
    /* These pair with the stores in add(). */
    const uint32_t count = __atomic_load_n(&known->count, __ATOMIC_ACQUIRE);
    const perfrt_region_t other = __atomic_load_n(&known->other, __ATOMIC_ACQUIRE);
    if (prototype->split.type.stars && !argument)
        return other ? other : add(known, prototype, NULL);
    const uint64_t value = value_of(&prototype->split.type, argument);
    const perfrt_region_t region = find(known, count, value);
    if (region)
        return region;
    return count == SPLIT_MAX_VALUES && other ? other : add(known, prototype, &value);
}
