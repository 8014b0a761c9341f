#include "base/loading/file_symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/elf/objects.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

static bool has_part(size_t size, uint64_t offset, uint64_t length)
{
    return offset <= size && length <= size - offset;
}

static bool is_writable(const object *loaded, const Elf64_Sym *symbol)
{
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
            has_part(segment->p_memsz, symbol->st_value - segment->p_vaddr, symbol->st_size))
            return true;
    }
    return false;
}

static void search_table(const object *loaded, const char *bytes, const Elf64_Shdr *table,
                         const Elf64_Shdr *names, struct file_symbol *wanted)
{
    const size_t length = strlen(wanted->name);
    Elf64_Sym symbol;
    for (size_t i = 0; i < table->sh_size / sizeof symbol; i++) {
        memcpy(&symbol, bytes + table->sh_offset + i * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || !symbol.st_size ||
            !has_part(names->sh_size, symbol.st_name, length + 1))
            continue;
        const char *name = bytes + names->sh_offset + symbol.st_name;
        if (!memcmp(name, wanted->name, length) && (!name[length] || name[length] == '.') &&
            is_writable(loaded, &symbol)) {
            wanted->address = (void *)(loaded->dlpi_addr + symbol.st_value);
            wanted->size = symbol.st_size;
            return;
        }
    }
}

void file_symbols_read(const object *loaded, const char *bytes, size_t size,
                       struct file_symbol wanted[], size_t count)
{
    Elf64_Ehdr header;
    Elf64_Shdr table, names;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    /* The file may have been built anew since it was loaded. */
    const size_t segments = loaded->dlpi_phnum * sizeof *loaded->dlpi_phdr;
    if (!has_part(size, header.e_phoff, segments) ||
        memcmp(bytes + header.e_phoff, loaded->dlpi_phdr, segments) != 0 ||
        !has_part(size, header.e_shoff, header.e_shnum * sizeof table))
        return;
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&table, bytes + header.e_shoff + i * sizeof table, sizeof table);
        if (table.sh_type != SHT_SYMTAB || table.sh_link >= header.e_shnum)
            continue;
        memcpy(&names, bytes + header.e_shoff + table.sh_link * sizeof names, sizeof names);
        if (has_part(size, table.sh_offset, table.sh_size) &&
            has_part(size, names.sh_offset, names.sh_size))
            for (size_t w = 0; w < count; w++)
                search_table(loaded, bytes, &table, &names, &wanted[w]);
        return;
    }
}

struct search {
    const void *within;
    struct file_symbol *wanted;
    size_t count;
    object loaded;
};

static int note_holder(object *loaded, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (!object_holds(loaded, search->within))
        return 0;
    search->loaded = (object){.dlpi_addr = loaded->dlpi_addr,
                              .dlpi_name = loaded->dlpi_name,
                              .dlpi_phdr = loaded->dlpi_phdr,
                              .dlpi_phnum = loaded->dlpi_phnum};
    return 1;
}

static int search_file(void *context)
{
    const struct search *search = context;
    const char *path = search->loaded.dlpi_name;
    const long file = sys(openat, AT_FDCWD, path && *path ? path : "/proc/self/exe",
                          O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    const long size = sys(lseek, file, 0, SEEK_END);
    const long bytes = size > 0 ? sys(mmap, NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : -1;
    sys(close, file);
    if (bytes < 0)
        return 0;
    file_symbols_read(&search->loaded, (const char *)bytes, (size_t)size, search->wanted,
                      search->count);
    sys(munmap, bytes, size);
    return 0;
}

void file_symbols_find(const void *within, struct file_symbol wanted[], size_t count)
{
    struct search search = {.within = within, .wanted = wanted, .count = count};
    objects_visit_holder(within, note_holder, &search);
    if (search.loaded.dlpi_phdr)
        with_private_table(search_file, &search);
}
