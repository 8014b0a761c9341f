#include "preload/handles.h"

#include <string.h>
#include <sys/mman.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/symbols.h"
#include "base/sys.h"

static const char *const *stand_ins_for(const char *path)
{
    struct span file = span_of(path ? path_file_name(path) : "");
    if (span_skip(&file, "liblikwid"))
        return likwid_stand_ins;
    return span_skip(&file, "libpapi") ? papi_stand_ins : NULL;
}

bool handles_concern(const void *address)
{
    return stand_ins_for(objects_path_of(address));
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
static bool point_at(const object *loaded, const Elf64_Sym *symbol, const void *function)
{
    const uint64_t offset = (uintptr_t)function - loaded->dlpi_addr;
    Elf64_Addr *const value = (Elf64_Addr *)&symbol->st_value;
    if (*value == offset)
        return true;
    const uintptr_t page_size = memory_page_size(), page = (uintptr_t)value & -page_size;
    const int protection = protection_at(loaded, (uintptr_t)value);
    if (sys(mprotect, page, page_size, protection | PROT_WRITE) < 0)
        return false;
    __atomic_store_n(value, offset, __ATOMIC_RELAXED);
    sys(mprotect, page, page_size, protection);
    return true;
}

static int redirect(object *loaded, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (const char *const *name = stand_ins_for(loaded->dlpi_name); name && *name; name++) {
        const Elf64_Sym *symbol = symbols_entry_in(loaded, *name);
        const void *ours = symbol ? symbols_find_within(*name, likwid_stand_ins) : NULL;
        if (ours && !point_at(loaded, symbol, ours)) {
            log_warn_once("markers that the program finds with dlsym() in %s are not measured, as "
                          "its symbols cannot be written; link the program to it",
                          path_file_name(loaded->dlpi_name));
            break;
        }
    }
    return 0;
}

void handles_redirect(void)
{
    dl_iterate_phdr(redirect, NULL);
}
