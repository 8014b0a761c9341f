#include "tools/observer/modules/stacks/space.h"

#include <errno.h>
#include <unistd.h>

#include "base/compiler.h"

#define DELETED " (deleted)"
#define FOREVER UINT64_MAX

enum { MOST_MAPPINGS = 1 << 14, MOST_OBJECTS = 1 << 14, RETRY_NS = 1000000000 };

/* They may overlap. Of those that have begun, the latest decides, even if it has ended. */
struct mapping {
    uint64_t start, end, file_offset, inode;
    uint64_t reach; /* the highest end of it and those before it */
    uint64_t since_ns, until_ns;
    uint64_t seen_ns;  /* when it was known to be there */
    uint64_t retry_ns; /* from when on a sample makes it look for its file */
    enum profile_object_kind kind;
    char *path;
    struct object *object;
};

typedef LIST_OF(struct mapping) mapping_list;

struct code_space {
    struct process process;
    mapping_list mappings; /* by their start */
    LIST_OF(struct object *) objects;
    struct object *generated;
    struct perf_map *perf_map;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static enum profile_object_kind kind_of(const struct code_mapping *mapping)
{
    static const char *const memory[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV"};
    /* A 32-bit process has another. */
    if (strcmp(mapping->path, "[vdso]") == 0)
        return mapping->start > UINT32_MAX ? OBJECT_VDSO : OBJECT_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        if (starts_with(mapping->path, memory[i]))
            return OBJECT_GENERATED;
    return *mapping->path == '/' ? OBJECT_FILE : OBJECT_GENERATED;
}

static struct mapping make_mapping(const struct code_mapping *given, uint64_t seen_ns)
{
    struct mapping mapping = {
        .start = given->start,
        .end = given->start + given->size,
        .file_offset = given->file_offset,
        .inode = given->inode,
        .since_ns = given->since_ns,
        .until_ns = FOREVER,
        .seen_ns = seen_ns,
        .kind = kind_of(given),
    };
    if (mapping.kind == OBJECT_FILE && !(mapping.path = strdup(given->path)))
        mapping.kind = OBJECT_UNKNOWN;
    return mapping;
}

static void drop(struct mapping *mapping)
{
    if (mapping->object)
        object_remove_reader(mapping->object);
    free(mapping->path);
}

static void update_reach(mapping_list *list, uint32_t from)
{
    for (uint32_t i = from; i < list->count; i++)
        list->items[i].reach = MAX(list->items[i].end, i ? list->items[i - 1].reach : 0);
}

/* Runs the statement that follows for each mapping that overlaps the range, the last one first. */
#define EACH_OVERLAPPING(list, from, to, at)                                                       \
    for (uint32_t left = COUNT_UP_TO((list)->items, (list)->count, (to)-1);                        \
         left-- && ((at) = &(list)->items[left])->reach > (from);)                                 \
        if ((at)->end > (from))

static void insert(mapping_list *list, struct mapping mapping)
{
    const uint32_t position = COUNT_UP_TO(list->items, list->count, mapping.start);
    if (mapping.start >= mapping.end) {
        drop(&mapping);
    } else if (LIST_INSERT(list, MOST_MAPPINGS, position, mapping)) {
        update_reach(list, position);
    } else {
        struct mapping *old;
        EACH_OVERLAPPING(list, mapping.start, mapping.end, old)
            old->until_ns = MIN(old->until_ns, mapping.since_ns);
        drop(&mapping);
    }
}

static void clear(mapping_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        drop(&list->items[i]);
    free(list->items);
}

static void add_present(const struct code_mapping *mapping, void *list)
{
    insert(list, make_mapping(mapping, ns_now(CLOCK_REALTIME)));
}

struct code_space *space_open(int32_t pid, int32_t own_pid)
{
    struct code_space *space = calloc(1, sizeof *space);
    if (!space)
        return NULL;
    if (process_open(&space->process, pid, own_pid) &&
        process_each_mapping(&space->process, add_present, &space->mappings))
        return space;
    KEEP_ERRNO;
    space_close(space);
    return NULL;
}

void space_close(struct code_space *space)
{
    if (!space)
        return;
    clear(&space->mappings);
    for (uint32_t i = 0; i < space->objects.count; i++)
        object_release(space->objects.items[i]);
    free(space->objects.items);
    if (space->perf_map)
        perf_map_close(space->perf_map);
    process_close(&space->process);
    free(space);
}

void space_add(struct code_space *space, const struct code_mapping *given)
{
    insert(&space->mappings, make_mapping(given, given->since_ns));
}

static bool contains(const struct mapping *outer, const struct mapping *inner)
{
    return outer->start <= inner->start && inner->end <= outer->end;
}

/* Whether they have the same code where they overlap. */
static bool agree(const struct mapping *a, const struct mapping *b)
{
    return a->kind == b->kind &&
           (a->kind != OBJECT_FILE ||
            (a->inode == b->inode && a->start - a->file_offset == b->start - b->file_offset));
}

static bool is_still_there(const struct mapping *old, const mapping_list *present)
{
    const struct image *image = old->object ? &old->object->image : NULL;
    if (image && image->fd >= 0 && !image_is_intact(image))
        return false; /* written anew, and perhaps loaded again */
    uint64_t covered = 0;
    const struct mapping *new;
    EACH_OVERLAPPING(present, old->start, old->end, new)
        if (agree(old, new))
            covered += MIN(old->end, new->end) - MAX(old->start, new->start);
    return covered == old->end - old->start;
}

/* Whether a known one has all of it, with nothing else on top. */
static bool is_known(const mapping_list *known, const struct mapping *new)
{
    const struct mapping *old, *whole = NULL;
    EACH_OVERLAPPING(known, new->start, new->end, old)
        if (old->until_ns == FOREVER && contains(old, new) && agree(old, new) &&
            (!whole || old->since_ns > whole->since_ns))
            whole = old;
    if (!whole)
        return false;
    EACH_OVERLAPPING(known, new->start, new->end, old)
        if (old->since_ns >= whole->since_ns && old->until_ns != FOREVER)
            return false;
    return true;
}

void space_reread(struct code_space *space, uint64_t sure_until_ns, uint64_t sure_from_ns)
{
    mapping_list present = {0}, *known = &space->mappings;
    if (!process_each_mapping(&space->process, add_present, &present)) {
        clear(&present);
        return;
    }
    for (uint32_t i = 0; i < known->count; i++) {
        struct mapping *old = &known->items[i];
        if (old->until_ns == FOREVER && !is_still_there(old, &present))
            old->until_ns = MAX(old->since_ns, sure_until_ns) + 1;
    }
    for (uint32_t i = 0; i < present.count; i++) {
        struct mapping *new = &present.items[i];
        new->since_ns = sure_from_ns;
        if (is_known(known, new))
            drop(new);
        else
            insert(known, *new);
    }
    free(present.items);
}

static bool is_needed(const mapping_list *list, const struct mapping *mapping, uint64_t from_ns)
{
    bool hides_another = false;
    const struct mapping *other;
    EACH_OVERLAPPING(list, mapping->start, mapping->end, other) {
        if (other->since_ns > mapping->since_ns && other->since_ns <= from_ns &&
            contains(other, mapping))
            return false;
        hides_another |= other->since_ns < mapping->since_ns && other->until_ns > from_ns;
    }
    return mapping->until_ns > from_ns || hides_another;
}

void space_forget(struct code_space *space, uint64_t before_ns)
{
    mapping_list *list = &space->mappings;
    /* An empty one overlaps nothing. */
    for (uint32_t i = 0; i < list->count; i++)
        if (!is_needed(list, &list->items[i], before_ns))
            list->items[i].end = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        if (list->items[i].end)
            list->items[kept++] = list->items[i];
        else
            drop(&list->items[i]);
    }
    list->count = kept;
    update_reach(list, 0);
}

/* The space takes over the hold, and has one for each object. */
static struct object *hold(struct code_space *space, struct object *object)
{
    if (!object)
        return NULL;
    for (uint32_t i = 0; i < space->objects.count; i++) {
        if (space->objects.items[i] == object) {
            object_release(object);
            return object;
        }
    }
    if (LIST_ADD(&space->objects, MOST_OBJECTS, object))
        return object;
    object_release(object);
    return NULL;
}

static struct object *generated_code(struct code_space *space)
{
    if (!space->generated)
        space->generated = hold(space, object_of_name(OBJECT_GENERATED, "", 0));
    return space->generated;
}

/* An inode may have been written anew, or reused, between the sample and now. Returns from when on
 * samples are sure to have run what it holds. */
static uint64_t holds_since(const struct stat *status, const struct mapping *mapping)
{
    const uint64_t changed_ns = ns_of(status->st_nlink ? status->st_ctim : status->st_mtim);
    const bool is_by_another_clock = changed_ns > ns_now(CLOCK_REALTIME);
    return changed_ns <= mapping->seen_ns || is_by_another_clock ? 0
                                                                 : changed_ns + FILE_TIME_LAG_NS;
}

static struct object *find_file(struct code_space *space, struct mapping *mapping, uint64_t at_ns)
{
    const struct code_mapping told = {.start = mapping->start,
                                      .size = mapping->end - mapping->start,
                                      .inode = mapping->inode,
                                      .path = mapping->path};
    struct stat status;
    const int fd = process_open_mapped(&space->process, &told, &status);
    const size_t length = strlen(mapping->path), mark = strlen(DELETED);
    if ((fd < 0 || !status.st_nlink) && length > mark &&
        strcmp(mapping->path + length - mark, DELETED) == 0)
        mapping->path[length - mark] = 0;

    uint8_t magic[SELFMAG];
    if (starts_with(mapping->path, "/memfd:") &&
        (pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)) {
        if (fd >= 0)
            close(fd);
        return generated_code(space);
    }
    const uint64_t since_ns = fd < 0 ? at_ns + RETRY_NS : holds_since(&status, mapping);
    if (since_ns <= at_ns)
        return hold(space, object_of_file(mapping->path, fd, &status));
    if (fd >= 0)
        close(fd);
    mapping->retry_ns = since_ns;
    return hold(space, object_of_name(OBJECT_FILE, mapping->path, mapping->inode));
}

static void find_object(struct code_space *space, struct mapping *mapping, uint64_t at_ns)
{
    struct object *old = mapping->object;
    mapping->retry_ns = FOREVER;
    mapping->object = mapping->kind == OBJECT_FILE        ? find_file(space, mapping, at_ns)
                      : mapping->kind == OBJECT_VDSO      ? hold(space, object_of_vdso())
                      : mapping->kind == OBJECT_GENERATED ? generated_code(space)
                                                          : NULL;
    if (mapping->object)
        object_add_reader(mapping->object);
    if (old)
        object_remove_reader(old);
}

struct place space_locate(struct code_space *space, uint64_t address, uint64_t at_ns)
{
    struct mapping *latest = NULL, *at;
    EACH_OVERLAPPING(&space->mappings, address, address + 1, at)
        if (at->since_ns <= at_ns && (!latest || at->since_ns > latest->since_ns))
            latest = at;
    if (!latest || at_ns >= latest->until_ns)
        return (struct place){NULL, address};
    if (at_ns >= latest->retry_ns)
        find_object(space, latest, at_ns);
    struct object *object = latest->object;
    if (!object || object == space->generated)
        return (struct place){object, address};
    const uint64_t offset =
        address - latest->start + (latest->kind == OBJECT_FILE ? latest->file_offset : 0);
    return (struct place){object, image_address_of(&object->image, offset)};
}

struct perf_map *space_perf_map(struct code_space *space, uint64_t at_ns)
{
    if (!space->perf_map)
        space->perf_map = perf_map_open(&space->process);
    if (space->perf_map)
        perf_map_update(space->perf_map, at_ns);
    return space->perf_map;
}
