#include "base/loading/import_entry.h"

#include <sys/mman.h>

#include "base/system/memory.h"
#include "base/system/sys.h"

bool imports_write(const object *loaded, void **entry, void *value)
{
    const uintptr_t page_size = memory_page_size(), page = (uintptr_t)entry & -page_size;
    bool is_writable = false, is_protected = false;
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        const uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)entry - start < segment->p_memsz)
            is_writable = segment->p_flags & PF_W;
        /* The loader rounds both ends down. */
        if (segment->p_type == PT_GNU_RELRO)
            is_protected =
                page >= (start & -page_size) && page < ((start + segment->p_memsz) & -page_size);
    }
    if (!is_writable ||
        (is_protected && sys(mprotect, page, page_size, PROT_READ | PROT_WRITE) < 0))
        return false;
    /* Another thread that sees the wrapper must see its data. */
    __atomic_store_n(entry, value, __ATOMIC_RELEASE);
    if (is_protected)
        sys(mprotect, page, page_size, PROT_READ);
    return true;
}
