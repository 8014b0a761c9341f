#include "base/elf/objects.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/elf/symbols.h"
#include "base/text/text.h"

bool object_holds(const object *loaded, const void *address)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            (uintptr_t)address - (loaded->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return true;
    }
    return false;
}

struct owner_search {
    const void *address;
    const char *path;
    uintptr_t base;
    const void *start, *dynamic; /* null unless it was found without the lock */
};

static int check_owner(object *loaded, size_t size, void *context)
{
    (void)size;
    struct owner_search *search = context;
    if (!object_holds(loaded, search->address))
        return 0;
    search->path = loaded->dlpi_name ? loaded->dlpi_name : "";
    search->base = loaded->dlpi_addr;
    return 1;
}

/* dl_iterate_phdr() takes a lock that a forked child may inherit held. glibc 2.35 has a way
 * without one, which is looked up by name so that older versions still load this library. */
static struct owner_search find_owner(const void *address)
{
    struct found_object {
        uint64_t flags;
        void *start, *end;
        const struct link_map *map;
        uint64_t rest[12];
    } found;
    static int (*find_object)(const void *address, struct found_object *found);
    static bool looked;
    if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&find_object, symbols_find("_dl_find_object", NULL), __ATOMIC_RELAXED);
        /* Pairs with the load above. */
        __atomic_store_n(&looked, true, __ATOMIC_RELEASE);
    }
    struct owner_search search = {.address = address};
    if (!find_object)
        dl_iterate_phdr(check_owner, &search);
    else if (find_object(address, &found) == 0)
        search = (struct owner_search){address, found.map->l_name, found.map->l_addr, found.start,
                                       found.map->l_ld};
    return search;
}

/* A library's first page nearly always has its headers; the dynamic segment confirms them. */
static bool read_headers(const struct owner_search *owner, object *holder)
{
    const Elf64_Ehdr *header = owner->start;
    const size_t smallest_page = 4096;
    *holder = (object){.dlpi_addr = owner->base, .dlpi_name = owner->path};
    if (!owner->path[0]) {
        holder->dlpi_phdr = (const void *)getauxval(AT_PHDR);
        holder->dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM);
    } else if (!memcmp(header->e_ident, ELFMAG, SELFMAG) &&
               header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr) <= smallest_page) {
        holder->dlpi_phdr = (const void *)((const char *)header + header->e_phoff);
        holder->dlpi_phnum = header->e_phnum;
    }
    for (uint32_t i = 0; i < holder->dlpi_phnum; i++)
        if (holder->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return owner->base + holder->dlpi_phdr[i].p_vaddr == (uintptr_t)owner->dynamic;
    return false;
}

int objects_visit_holder(const void *address, int (*visit)(object *, size_t, void *), void *context)
{
    const struct owner_search owner = find_owner(address);
    object holder;
    return owner.start && read_headers(&owner, &holder) ? visit(&holder, sizeof holder, context)
                                                        : dl_iterate_phdr(visit, context);
}

const char *objects_path_of(const void *address)
{
    return find_owner(address).path;
}

uint64_t objects_fingerprint_of(const void *address)
{
    const struct owner_search owner = find_owner(address);
    return owner.path ? (span_hash(span_of(owner.path)) + owner.base) | 1 : 0;
}

const char *objects_name_of(const void *address)
{
    const char *path = objects_path_of(address);
    if (path && !path[0])
        path = (const char *)getauxval(AT_EXECFN);
    return path ? path_file_name(path) : NULL;
}

/* The program comes first, and its read-only segments lie together before the writable ones. */
static int measure_constants(object *loaded, size_t size, void *context)
{
    (void)size;
    struct address_range *range = context;
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD)
            continue;
        const uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        const size_t widest_padding = 0x10000;
        if ((segment->p_flags & PF_W) ||
            (range->size && start - (range->start + range->size) > widest_padding))
            break;
        if (!range->size)
            range->start = start;
        range->size = start + segment->p_memsz - range->start;
    }
    return 1;
}

struct address_range objects_program_constants(void)
{
    struct address_range range = {0};
    dl_iterate_phdr(measure_constants, &range);
    return range;
}

bool objects_include_program(void)
{
    struct owner_search search = {.address = (const void *)getauxval(AT_ENTRY)};
    return dl_iterate_phdr(check_owner, &search);
}

void object_each_note(const object *loaded, const char *owner, uint32_t type, note_visitor *visit,
                      void *context)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        const char *notes = (const char *)(loaded->dlpi_addr + segment->p_vaddr);
        if (segment->p_type != PT_NOTE || !object_holds(loaded, notes))
            continue;
        const size_t align = segment->p_align == 8 ? 8 : 4;
        for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
            const Elf64_Nhdr *note = (const void *)(notes + at);
            const size_t contents = ROUND_UP(at + sizeof *note + note->n_namesz, align);
            at = ROUND_UP(contents + note->n_descsz, align);
            if (at <= segment->p_memsz && note->n_type == type && note->n_namesz > strlen(owner) &&
                !memcmp(note + 1, owner, strlen(owner) + 1))
                visit(notes + contents, note->n_descsz, context);
        }
    }
}

struct note_search {
    const char *owner;
    uint32_t type;
    note_visitor *visit;
    void *context;
};

static int search_notes(object *loaded, size_t size, void *context)
{
    (void)size;
    const struct note_search *search = context;
    object_each_note(loaded, search->owner, search->type, search->visit, search->context);
    return 0;
}

void objects_each_note(const char *owner, uint32_t type, note_visitor *visit, void *context)
{
    struct note_search search = {owner, type, visit, context};
    dl_iterate_phdr(search_notes, &search);
}
