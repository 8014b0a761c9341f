#include "markers/names.h"

#include <string.h>

#include "base/compiler.h"
#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "markers/process.h"

enum { MOST_NAMES = 1 << 20, MOST_BYTES = 256 << 20 };

/* Readers take no lock, and a fork may come at any moment. So a table is never freed, and each
 * change becomes visible with one last store, which pairs with the acquiring loads below. */
static struct table {
    uint32_t capacity;
    struct name **by_id;
    struct name *by_hash[]; /* twice the capacity */
} * current;

static int32_t count, count_at_fork;
static size_t bytes;

struct name *names_find_of_kind(enum record_region_kind kind, struct span text)
{
    const struct table *table = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (!table)
        return NULL;
    const uint64_t hash = span_hash(text);
    for (uint64_t i = hash;; i++) {
        struct name *name =
            __atomic_load_n(&table->by_hash[i & (2 * table->capacity - 1)], __ATOMIC_ACQUIRE);
        if (!name || (name->hash == hash && name->kind == kind && name->length == text.length &&
                      !memcmp(name->text, text.at, text.length)))
            return name;
    }
}

struct name *names_find(struct span text)
{
    return names_find_of_kind(RECORD_KIND_MARKER, text);
}

struct name *names_get(int32_t id)
{
    const struct table *table = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (!table || id < 1 || (uint32_t)id > table->capacity)
        return NULL;
    return __atomic_load_n(&table->by_id[id - 1], __ATOMIC_ACQUIRE);
}

static void insert(struct table *table, struct name *name)
{
    const uint64_t mask = 2 * table->capacity - 1;
    uint64_t i = name->hash;
    while (table->by_hash[i & mask])
        i++;
    __atomic_store_n(&table->by_id[name->id - 1], name, __ATOMIC_RELEASE);
    __atomic_store_n(&table->by_hash[i & mask], name, __ATOMIC_RELEASE);
}

static bool grow(void)
{
    const uint32_t capacity = current ? 2 * current->capacity : 64;
    struct table *table = memory_keep(sizeof *table + 3 * (size_t)capacity * sizeof(struct name *));
    if (!table)
        return false;
    table->capacity = capacity;
    table->by_id = table->by_hash + 2 * (size_t)capacity;
    for (int32_t id = 1; current && id <= count; id++)
        if (current->by_id[id - 1])
            insert(table, current->by_id[id - 1]);
    __atomic_store_n(&current, table, __ATOMIC_RELEASE);
    return true;
}

static int add(enum record_region_kind kind, struct span text, struct name **found)
{
    if ((*found = names_find_of_kind(kind, text)))
        return 0;
    if (__atomic_load_n(&count, __ATOMIC_RELAXED) == MOST_NAMES)
        return -ENOSPC;
    LOCKED;
    if ((*found = names_find_of_kind(kind, text)))
        return 0;
    if (count == MOST_NAMES || bytes + text.length > MOST_BYTES)
        return -ENOSPC;
    if ((!current || (uint32_t)count == current->capacity) && !grow())
        return -ENOMEM;
    struct name *name = memory_keep(sizeof *name + text.length + 1);
    if (!name)
        return -ENOMEM;
    name->hash = span_hash(text);
    name->id = __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
    name->length = (uint32_t)text.length;
    memcpy(name->text, text.at, text.length);
    name->kind = (uint8_t)kind;
    name->is_c_string = kind == RECORD_KIND_MARKER && strlen(name->text) == text.length;
    bytes += text.length;
    insert(current, name);
    *found = name;
    return 0;
}

int names_add(struct span text, struct name **found)
{
    return add(RECORD_KIND_MARKER, text, found);
}

int32_t names_handle(enum record_region_kind kind, struct span text)
{
    struct name *name = NULL;
    const int error = add(kind, text, &name);
    return error ? error : name->id;
}

record_ref name_ref(struct name *name)
{
    INVARIANT(lock_is_mine());
    if (!name->ref || name->ref_forks != process.forks) {
        const struct span parts[] = {{(const char *)&name->kind, 1}, {name->text, name->length}};
        name->ref = record_add_joined(RECORD_TEXT_REGION_NAME, parts, COUNT_OF(parts));
        name->ref_forks = process.forks;
    }
    return name->ref;
}

void names_note_fork(void)
{
    count_at_fork = count;
}

bool name_is_from_parent(const struct name *name)
{
    return name->id <= count_at_fork;
}
