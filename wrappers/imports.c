#include "wrappers/imports.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/settings/log.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "wrappers/binding.h"

enum { MOST_FAMILIES = 8 };
static const struct redirection *families[MOST_FAMILIES];
static size_t family_count;
static const void *spared;
static uint64_t loads_seen;
static bool has_pending, has_unscanned;

void imports_add(const struct redirection *family)
{
    INVARIANT(family_count < MOST_FAMILIES);
    families[family_count++] = family;
    has_unscanned = true;
}

void imports_spare(const void *address)
{
    spared = address;
}

static bool is_spared(const object *loaded)
{
    const char *path = loaded->dlpi_name ? loaded->dlpi_name : "";
    const size_t folder = (size_t)(path_file_name(path) - path), length = strlen("/lib/perfrt/");
    return object_holds(loaded, &loads_seen) || object_holds(loaded, spared) ||
           object_holds(loaded, (const void *)getauxval(AT_BASE)) ||
           !strncmp(path + folder, "libperfrt-markers.so", strlen("libperfrt-markers.so")) ||
           (folder >= length && !memcmp(path + folder - length, "/lib/perfrt/", length));
}

static int protection_at(const object *loaded, uintptr_t address)
{
    for (const Elf64_Phdr *segment = loaded->dlpi_phdr;
         segment < loaded->dlpi_phdr + loaded->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD &&
            address - (loaded->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            return PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment->p_flags & PF_X ? PROT_EXEC : 0);
    return PROT_READ;
}

/* The page may also hold code that another thread runs, so it never loses a permission. */
bool imports_point_symbol(const object *loaded, const Elf64_Sym *symbol, const void *function)
{
    const uint64_t offset = (uintptr_t)function - loaded->dlpi_addr;
    Elf64_Addr *const value = (Elf64_Addr *)&symbol->st_value;
    const uintptr_t page_size = memory_page_size(), page = (uintptr_t)value & -page_size;
    const int protection = protection_at(loaded, (uintptr_t)value);
    if (sys(mprotect, page, page_size, protection | PROT_WRITE) < 0)
        return false;
    __atomic_store_n(value, offset, __ATOMIC_RELAXED);
    sys(mprotect, page, page_size, protection);
    return true;
}

struct scan {
    reference_visitor *visit;
    const object *loaded;
    uint32_t position, first_new, count;
    uint64_t loads;
};

static const char *name_of(const object *loaded)
{
    return loaded->dlpi_name && loaded->dlpi_name[0] ? path_file_name(loaded->dlpi_name)
                                                     : "the program";
}

static const struct redirection *family_of(const char *name, const object *importer,
                                           void **function)
{
    for (size_t i = 0; i < family_count; i++)
        if ((*function = families[i]->find(name)))
            return !families[i]->is_needed || families[i]->is_needed(*function, importer)
                       ? families[i]
                       : NULL;
    return NULL;
}

static void redirect(const struct import *import, void *context)
{
    const struct scan *scan = context;
    void *function, *target;
    const struct redirection *family = family_of(import->name, scan->loaded, &function);
    if (!family)
        return;
    const enum binding binding = binding_find(scan->loaded, scan->position, import, &target);
    has_pending |= binding == BINDING_PENDING;
    if (binding == BINDING_AMBIGUOUS && family->is_ambiguous)
        family->is_ambiguous(function);
    else if (binding == BINDING_AMBIGUOUS && family->missed)
        family->missed(function);
    else if (binding == BINDING_AMBIGUOUS)
        log_warn_once("calls of %s from %s are not measured, as the loader has yet to choose its "
                      "library; set LD_BIND_NOW=1",
                      import->name, name_of(scan->loaded));
    void *wrapper =
        binding == BINDING_FOUND ? family->wrapper(function, target, scan->loaded, import) : NULL;
    if (!wrapper || imports_write(scan->loaded, import->entry, wrapper))
        return;
    if (family->missed)
        family->missed(function);
    else
        log_warn_once("calls of %s from %s are not measured, as its import cannot be written; "
                      "build it with -fPIC",
                      import->name, name_of(scan->loaded));
}

static void warn_if_wanted(const struct import *import, void *context)
{
    const struct scan *scan = context;
    void *function, *target;
    const struct redirection *family = family_of(import->name, scan->loaded, &function);
    if (!family || binding_find(scan->loaded, scan->position, import, &target) != BINDING_FOUND ||
        !family->wrapper(function, target, scan->loaded, import))
        return;
    if (family->missed)
        family->missed(function);
    else
        log_warn_once(
            "calls of %s from %s were not measured, as its loading went unnoticed; add it "
            "to LD_PRELOAD",
            import->name, name_of(scan->loaded));
}

static int count_object(object *loaded, size_t size, void *context)
{
    (void)size;
    struct scan *scan = context;
    scan->count++;
    scan->loads = loaded->dlpi_adds;
    return scan->loads == loads_seen && !has_unscanned;
}

/* Another thread may be loading it. glibc finds an object by address only once that is done. */
static bool is_relocated(const object *loaded)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++)
        if (loaded->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return objects_path_of(
                (const void *)(loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr));
    return true;
}

static int scan_object(object *loaded, size_t size, void *context)
{
    (void)size;
    struct scan *scan = context;
    scan->loaded = loaded;
    if (scan->position >= scan->first_new && !is_spared(loaded)) {
        if (is_relocated(loaded))
            symbols_each_reference(loaded, scan->visit, scan);
        else
            has_unscanned = true;
    }
    return ++scan->position == scan->count;
}

/* New objects come last. After an unload some old ones may be taken for new, which does no harm. */
static bool find_new_objects(struct scan *scan)
{
    dl_iterate_phdr(count_object, scan);
    const uint64_t added = scan->loads - loads_seen;
    scan->first_new = loads_seen && added < scan->count ? scan->count - (uint32_t)added : 0;
    return added;
}

void imports_start(void)
{
    struct scan scan = {0};
    dl_iterate_phdr(count_object, &scan);
    binding_start(scan.count);
}

void imports_redirect(void)
{
    struct scan scan = {.visit = redirect};
    if (!find_new_objects(&scan) && !has_unscanned)
        return;
    if (has_pending || has_unscanned)
        scan.first_new = 0;
    has_pending = has_unscanned = false;
    loads_seen = scan.loads;
    dl_iterate_phdr(scan_object, &scan);
}

void imports_warn_of_missed(void)
{
    struct scan scan = {.visit = warn_if_wanted};
    if (find_new_objects(&scan))
        dl_iterate_phdr(scan_object, &scan);
}
