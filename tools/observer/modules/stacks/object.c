#include "tools/observer/modules/stacks/object.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "base/compiler.h"

/* What is known of a few files outlasts their processes, for the next in a script's loop. */
enum { MOST_IDLE = 16, MOST_IDLE_ROWS = 1 << 17 };
enum { MOST_UNNAMED = 1 << 16 };

static struct object *objects; /* the last to be taken comes first */

static struct object *make(enum profile_object_kind kind, const char *path)
{
    static uint32_t last_serial;
    const size_t size = strlen(path) + 1;
    struct object *object = calloc(1, sizeof *object + size);
    if (!object)
        return NULL;
    object->public = (struct code_object){
        .kind = kind, .path = memcpy(object + 1, path, size), .build_id = object->image.build_id};
    object->serial = ++last_serial;
    object->holders = 1;
    object->image.fd = -1;
    object->next = objects;
    return objects = object;
}

static struct object *take_known(const struct object *wanted)
{
    for (struct object **link = &objects, *object; (object = *link); link = &object->next) {
        if (object->inode != wanted->inode || object->device != wanted->device ||
            object->changed_ns != wanted->changed_ns ||
            object->public.kind != wanted->public.kind ||
            object->public.size != wanted->public.size ||
            object->public.modified_ns != wanted->public.modified_ns ||
            strcmp(object->public.path, wanted->public.path) != 0)
            continue;
        *link = object->next;
        object->next = objects;
        object->holders++;
        return objects = object;
    }
    return NULL;
}

static struct object *take(const struct object *wanted, bool *is_new)
{
    struct object *object = take_known(wanted);
    *is_new = !object;
    if (object || !(object = make(wanted->public.kind, wanted->public.path)))
        return object;
    object->device = wanted->device;
    object->inode = wanted->inode;
    object->changed_ns = wanted->changed_ns;
    object->image.size = object->public.size = wanted->public.size;
    object->image.modified_ns = object->public.modified_ns = wanted->public.modified_ns;
    return object;
}

struct object *object_of_file(const char *path, int fd, const struct stat *status)
{
    const struct object wanted = {
        .public = {OBJECT_FILE, path, "", status->st_size, ns_of(status->st_mtim)},
        .device = status->st_dev,
        .inode = status->st_ino,
        .changed_ns = ns_of(status->st_ctim),
    };
    bool is_new;
    struct object *object = take(&wanted, &is_new);
    if (!object || object->image.fd >= 0) {
        close(fd);
        return object;
    }
    object->image.fd = fd;
    if (is_new)
        object->is_program = image_parse(&object->image);
    return object;
}

/* The kernel gives every 64-bit process the same, so ours will do. */
struct object *object_of_vdso(void)
{
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    bool is_new;
    struct object *object =
        take(&(struct object){.public = {.kind = OBJECT_VDSO, .path = "[vdso]"}}, &is_new);
    if (object && is_new && header && header->e_ident[EI_CLASS] == ELFCLASS64) {
        object->image.memory = (const char *)header;
        object->image.size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
        object->is_program = image_parse(&object->image);
    }
    return object;
}

struct object *object_of_name(enum profile_object_kind kind, const char *path, uint64_t inode)
{
    bool is_new;
    /* Each process generates code of its own. */
    if (kind == OBJECT_GENERATED)
        return make(kind, path);
    return take(&(struct object){.public = {.kind = kind, .path = path}, .inode = inode}, &is_new);
}

static void close_file(struct object *object)
{
    if (object->image.fd >= 0)
        close(object->image.fd);
    object->image.fd = -1;
}

void object_release(struct object *released)
{
    if (--released->holders)
        return;
    close_file(released);
    uint64_t idle = 0, rows = 0;
    for (struct object **link = &objects, *object; (object = *link);) {
        const uint64_t own_rows = object->symbols.sorted.count + object->frames.rows.count;
        if (object->holders ||
            (object->is_program && idle < MOST_IDLE && rows + own_rows <= MOST_IDLE_ROWS)) {
            idle += !object->holders;
            rows += object->holders ? 0 : own_rows;
            link = &object->next;
            continue;
        }
        *link = object->next;
        symbols_free(&object->symbols);
        free(object->frames.rows.items);
        free(object->unnamed.items);
        free(object);
    }
}

void object_add_reader(struct object *object)
{
    object->readers++;
}

void object_remove_reader(struct object *object)
{
    if (!--object->readers)
        close_file(object);
}

static struct code_function unnamed_function_at(struct object *object, uint64_t address)
{
    const uint32_t before = COUNT_UP_TO(object->unnamed.items, object->unnamed.count, address);
    if (before && address < object->unnamed.items[before - 1].end)
        return object->unnamed.items[before - 1];
    struct frame_entry entry;
    if (!frame_table_find(&object->image, &object->frames, address, &entry) ||
        !image_is_intact(&object->image))
        return (struct code_function){0};
    const struct code_function function = {entry.start, entry.end, NULL};
    (void)LIST_INSERT(&object->unnamed, MOST_UNNAMED, before, function);
    return function;
}

struct code_function object_function_at(struct object *object, uint64_t address)
{
    if (!object->is_program)
        return (struct code_function){0};
    const struct code_function named =
        symbols_function_at(&object->image, &object->symbols, address);
    return named.end ? named : unnamed_function_at(object, address);
}
