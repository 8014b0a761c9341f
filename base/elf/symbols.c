#include "base/elf/symbols.h"

#include <string.h>
#include <sys/auxv.h>

#include "base/text/text.h"

enum { OLD_VERSION = 0x8000, FIRST_VERSION = 2 };

static const Elf64_Dyn *first_entry(const object *loaded)
{
    static const Elf64_Dyn none = {.d_tag = DT_NULL};
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++)
        if (loaded->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const void *)(loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr);
    return &none;
}

static const Elf64_Dyn *entry_from(const Elf64_Dyn *entry, int64_t tag)
{
    for (; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static const Elf64_Dyn *dynamic_entry(const object *loaded, int64_t tag)
{
    return entry_from(first_entry(loaded), tag);
}

/* glibc relocates most entries in place; musl and the vDSO do not. */
static const void *table_of(const object *loaded, const Elf64_Dyn *entry)
{
    if (!entry)
        return NULL;
    const void *address = (const void *)entry->d_un.d_ptr;
    return object_holds(loaded, address) ? address
                                         : (const void *)(loaded->dlpi_addr + entry->d_un.d_ptr);
}

static const void *dynamic_table(const object *loaded, int64_t tag)
{
    return table_of(loaded, dynamic_entry(loaded, tag));
}

struct symbol_search {
    const char *name;
    uint32_t hash; /* 0 until it is needed */
    const void *after, *within;
    void *found;
    const Elf64_Sym *symbols;
    const char *strings;
    const uint16_t *versions;
    bool as_loader;   /* takes only functions, also indirect and old ones */
    uint32_t version; /* its index in the object; 0 for the default */
};

static bool defines(const struct symbol_search *search, uint32_t index)
{
    const Elf64_Sym *symbol = &search->symbols[index];
    const uint32_t type = ELF64_ST_TYPE(symbol->st_info);
    const uint32_t version = search->versions ? search->versions[index] : 0;
    const bool type_fits = search->as_loader
                               ? type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE
                               : type != STT_TLS && type != STT_GNU_IFUNC;
    const bool version_fits =
        search->version ? version < FIRST_VERSION || version % OLD_VERSION == search->version
                        : version < OLD_VERSION;
    return symbol->st_shndx != SHN_UNDEF && type_fits && version_fits &&
           !strcmp(search->strings + symbol->st_name, search->name);
}

static uint32_t gnu_hash(const char *name)
{
    uint32_t hash = 5381;
    for (const uint8_t *c = (const uint8_t *)name; *c; c++)
        hash = hash * 33 + *c;
    return hash;
}

/* The table's Bloom filter rules out most objects before their other tables are found or touched.
 */
static bool may_define(const uint32_t *table, uint32_t hash)
{
    const uint32_t bloom_words = table[2], shift = table[3];
    const uint64_t word = ((const uint64_t *)(table + 4))[hash / 64 & (bloom_words - 1)];
    return word >> hash % 64 & word >> (hash >> shift) % 64 & 1;
}

static uint32_t find_by_gnu_hash(const struct symbol_search *search, const uint32_t *table)
{
    const uint32_t hash = search->hash;
    const uint32_t bucket_count = table[0], first_symbol = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)bloom_words, *chains = buckets + bucket_count;
    uint32_t index = buckets[hash % bucket_count];
    for (; index && index >= first_symbol; index++) {
        const uint32_t chained = chains[index - first_symbol];
        if ((chained | 1) == (hash | 1) && defines(search, index))
            return index;
        if (chained & 1)
            break;
    }
    return 0;
}

static uint32_t find_in_order(const struct symbol_search *search, uint32_t symbol_count)
{
    for (uint32_t index = 1; index < symbol_count; index++)
        if (defines(search, index))
            return index;
    return 0;
}

static const Elf64_Sym *find_in_object(const object *loaded, struct symbol_search *search)
{
    const Elf64_Dyn *const first = first_entry(loaded);
    const uint32_t *gnu = table_of(loaded, entry_from(first, DT_GNU_HASH));
    if (!search->hash)
        search->hash = gnu_hash(search->name);
    if (gnu && (!gnu[0] || !gnu[2] || !may_define(gnu, search->hash)))
        return NULL;
    search->symbols = table_of(loaded, entry_from(first, DT_SYMTAB));
    search->strings = table_of(loaded, entry_from(first, DT_STRTAB));
    search->versions = table_of(loaded, entry_from(first, DT_VERSYM));
    if (!search->symbols || !search->strings)
        return NULL;
    const uint32_t *classic = gnu ? NULL : dynamic_table(loaded, DT_HASH);
    const uint32_t index = gnu       ? find_by_gnu_hash(search, gnu)
                           : classic ? find_in_order(search, classic[1])
                                     : 0;
    return index ? &search->symbols[index] : NULL;
}

static int search_object(object *loaded, size_t size, void *context)
{
    (void)size;
    struct symbol_search *search = context;
    if (search->after) {
        if (object_holds(loaded, search->after))
            search->after = NULL;
        return 0;
    }
    if (search->within && !object_holds(loaded, search->within))
        return 0;
    const Elf64_Sym *symbol = find_in_object(loaded, search);
    if (symbol)
        search->found = (void *)(loaded->dlpi_addr + symbol->st_value);
    return symbol != NULL;
}

void *symbols_find(const char *name, const void *after)
{
    struct symbol_search search = {.name = name, .after = after};
    dl_iterate_phdr(search_object, &search);
    return search.found;
}

void *symbols_find_within(const char *name, const void *within)
{
    struct symbol_search search = {.name = name, .within = within};
    objects_visit_holder(within, search_object, &search);
    return search.found;
}

const Elf64_Sym *symbols_entry_in(const object *loaded, const char *name)
{
    return find_in_object(loaded, &(struct symbol_search){.name = name});
}

const char *symbols_soname_of(const object *loaded)
{
    const Elf64_Dyn *entry = dynamic_entry(loaded, DT_SONAME);
    const char *strings = entry ? dynamic_table(loaded, DT_STRTAB) : NULL;
    return strings ? strings + entry->d_un.d_val : NULL;
}

/* Versions are lists whose links are distances in bytes. */
static const void *linked(const void *from, uint32_t distance)
{
    return distance ? (const char *)from + distance : NULL;
}

static const char *name_of_version(const object *loaded, const Elf64_Verdef *version)
{
    const Elf64_Verdaux *names = (const void *)((const char *)version + version->vd_aux);
    return (const char *)dynamic_table(loaded, DT_STRTAB) + names->vda_name;
}

const char *symbols_version_of(const object *loaded, const struct import *import)
{
    const uint16_t *versions = dynamic_table(loaded, DT_VERSYM);
    const uint32_t index = versions ? versions[import->symbol] % OLD_VERSION : 0;
    if (index < FIRST_VERSION)
        return NULL;
    for (const Elf64_Verneed *file = dynamic_table(loaded, DT_VERNEED); file;
         file = linked(file, file->vn_next))
        for (const Elf64_Vernaux *needed = linked(file, file->vn_aux); needed;
             needed = linked(needed, needed->vna_next))
            if (needed->vna_other % OLD_VERSION == index)
                return (const char *)dynamic_table(loaded, DT_STRTAB) + needed->vna_name;
    for (const Elf64_Verdef *own = dynamic_table(loaded, DT_VERDEF); own;
         own = linked(own, own->vd_next))
        if (own->vd_ndx == index)
            return name_of_version(loaded, own);
    return NULL;
}

void *symbols_function_in(const object *loaded, const char *name, const char *version)
{
    /* An import without a version gets the object's oldest, or else its default. */
    struct symbol_search search = {
        .name = name, .as_loader = true, .version = version ? UINT32_MAX : FIRST_VERSION};
    for (const Elf64_Verdef *own = version ? dynamic_table(loaded, DT_VERDEF) : NULL; own;
         own = linked(own, own->vd_next))
        if (!strcmp(name_of_version(loaded, own), version))
            search.version = own->vd_ndx;
    const Elf64_Sym *symbol = find_in_object(loaded, &search);
    if (!symbol && !version) {
        search.version = 0;
        symbol = find_in_object(loaded, &search);
    }
    if (!symbol)
        return NULL;
    void *address = (void *)(loaded->dlpi_addr + symbol->st_value);
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC)
        return address;
    /* What resolvers on arm64 are given; those on x86-64 take nothing. */
    const uint64_t has_second = 1ULL << 62;
    const uint64_t features[] = {sizeof(uint64_t[3]), getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
    return ((void *(*)(uint64_t, const uint64_t *))address)(features[1] | has_second, features);
}

bool symbols_is_needed_by(const object *library, const object *loaded)
{
    const char *strings = dynamic_table(loaded, DT_STRTAB);
    const char *file = path_file_name(library->dlpi_name ? library->dlpi_name : "");
    for (const Elf64_Dyn *entry = dynamic_entry(loaded, DT_NEEDED);
         strings && entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && !strcmp(path_file_name(strings + entry->d_un.d_val), file))
            return true;
    return false;
}

static bool classify(const Elf64_Rela *relocation, struct import *import)
{
#if defined(__x86_64__)
    const uint64_t call = R_X86_64_JUMP_SLOT, address = R_X86_64_GLOB_DAT, data = R_X86_64_64;
#elif defined(__aarch64__)
    const uint64_t call = R_AARCH64_JUMP_SLOT, address = R_AARCH64_GLOB_DAT, data = R_AARCH64_ABS64;
#else
    const uint64_t call = UINT64_MAX, address = call, data = call;
#endif
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
    import->kind = type == call ? IMPORT_CALL : type == address ? IMPORT_ADDRESS : IMPORT_DATA;
    import->symbol = (uint32_t)ELF64_R_SYM(relocation->r_info);
    return type == call || type == address ||
           (type == data && !relocation->r_addend && relocation->r_offset % sizeof(void *) == 0);
}

void symbols_each_reference(const object *loaded, reference_visitor *visit, void *context)
{
    static const int64_t tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const Elf64_Sym *symbols = dynamic_table(loaded, DT_SYMTAB);
    const char *strings = dynamic_table(loaded, DT_STRTAB);
    for (size_t t = 0; symbols && strings && t < 2; t++) {
        const Elf64_Rela *relocations = dynamic_table(loaded, tables[t][0]);
        const Elf64_Dyn *bytes = dynamic_entry(loaded, tables[t][1]);
        const size_t count = relocations && bytes ? bytes->d_un.d_val / sizeof *relocations : 0;
        /* The relative ones come first, and name no symbol. They are half of a large library's. */
        const Elf64_Dyn *relative = t ? dynamic_entry(loaded, DT_RELACOUNT) : NULL;
        for (size_t i = relative ? relative->d_un.d_val : 0; i < count; i++) {
            struct import import;
            if (!classify(&relocations[i], &import))
                continue;
            import.name = strings + symbols[import.symbol].st_name;
            import.entry = (void **)(loaded->dlpi_addr + relocations[i].r_offset);
            visit(&import, context);
        }
    }
}

struct table_visit {
    import_visitor *visit;
    void *context;
};

static void visit_if_in_table(const struct import *import, void *context)
{
    const struct table_visit *table = context;
    if (import->kind != IMPORT_DATA)
        table->visit(import->name, import->entry, table->context);
}

void symbols_each_import(const object *loaded, import_visitor *visit, void *context)
{
    symbols_each_reference(loaded, visit_if_in_table, &(struct table_visit){visit, context});
}

struct import_search {
    const char *name;
    bool found;
};

static void compare_import(const char *name, void **entry, void *context)
{
    (void)entry;
    struct import_search *search = context;
    search->found |= !strcmp(name, search->name);
}

bool symbols_imports(const object *loaded, const char *name)
{
    struct import_search search = {name, false};
    symbols_each_import(loaded, compare_import, &search);
    return search.found && !symbols_entry_in(loaded, name);
}
