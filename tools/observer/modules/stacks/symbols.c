#include "tools/observer/modules/stacks/symbols.h"

#include <stdio.h>

#include "base/compiler.h"
#include "tools/observer/modules/stacks/machine.h"

enum {
    MOST_SYMBOLS = 1 << 20,
    MOST_ROWS = 1 << 23,
    MOST_STUBS = 1 << 16,
    MOST_ALIASES = 32,
    MOST_NESTED = 64,
    LONGEST_NAME = 8192,
};

static bool add(const struct image *image, struct symbols *symbols, uint64_t address, uint64_t size,
                struct symbol symbol)
{
    const uint64_t start = address - image->segments[0].address;
    if (start > UINT32_MAX || !size || size > UINT32_MAX - start || !symbol.name)
        return true;
    symbol.start = (uint32_t)start;
    symbol.size = (uint32_t)size;
    return LIST_ADD(&symbols->sorted, MOST_SYMBOLS, symbol);
}

static void add_table(const struct image *image, struct symbols *symbols, bool is_dynamic)
{
    struct image_rows rows = {
        .image = image,
        .part = &image->sections[is_dynamic ? SECTION_DYNSYM : SECTION_SYMTAB],
        .row_size = sizeof(Elf64_Sym),
    };
    const Elf64_Sym *row;
    for (uint32_t i = 0; i < MOST_ROWS && (row = image_next_row(&rows)); i++) {
        const uint8_t type = ELF64_ST_TYPE(row->st_info), binding = ELF64_ST_BIND(row->st_info);
        if (row->st_shndx == SHN_UNDEF || row->st_shndx == SHN_ABS ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE))
            continue;
        const struct symbol symbol = {
            .name = row->st_name,
            /* An indirect function's symbol lies on its resolver, which may have a name too. */
            .binding = type == STT_GNU_IFUNC  ? 0
                       : binding == STB_LOCAL ? 1
                       : binding == STB_WEAK  ? 2
                                              : 3,
            .is_dynamic = is_dynamic,
        };
        if (!add(image, symbols, row->st_value, row->st_size, symbol))
            return;
    }
}

struct stub {
    uint64_t start; /* its slot, by which they are sorted */
    uint64_t address, size;
};

typedef LIST_OF(struct stub) stub_list;

static int by_slot(const void *left, const void *right)
{
    const struct stub *a = left, *b = right;
    return ORDER(a->start, b->start);
}

static void find_stubs(const struct image *image, const struct image_part *section,
                       stub_list *stubs)
{
    const size_t room = MIN(section->size, MOST_STUBS * LONGEST_STUB);
    uint8_t *code = room ? malloc(room) : NULL;
    const size_t size = code ? image_read_part(image, section, 0, code, room) : 0;
    for (size_t at = 0; at < size;) {
        struct stub stub = {.address = section->address + at};
        stub.size =
            machine_plt_stub((struct code){code + at, size - at}, stub.address, &stub.start);
        if (stub.size && !LIST_ADD(stubs, MOST_STUBS, stub))
            break;
        at += stub.size ? stub.size : 8;
    }
    free(code);
}

static void name_stubs(const struct image *image, const struct image_part *relocations,
                       const stub_list *stubs, struct symbols *symbols)
{
    struct image_rows rows = {.image = image, .part = relocations, .row_size = sizeof(Elf64_Rela)};
    const Elf64_Rela *row;
    for (uint32_t i = 0; i < MOST_ROWS && (row = image_next_row(&rows)); i++) {
        const uint64_t target = ELF64_R_SYM(row->r_info);
        const uint32_t before = target ? COUNT_UP_TO(stubs->items, stubs->count, row->r_offset) : 0;
        const struct stub *stub = before ? &stubs->items[before - 1] : NULL;
        struct symbol symbol = {.is_dynamic = true, .is_stub = true};
        if (stub && stub->start == row->r_offset &&
            image_read_part(image, &image->sections[SECTION_DYNSYM], target * sizeof(Elf64_Sym),
                            &symbol.name, sizeof symbol.name))
            add(image, symbols, stub->address, stub->size, symbol);
    }
}

static void add_stubs(const struct image *image, struct symbols *symbols)
{
    stub_list stubs = {0};
    for (int section = SECTION_PLT; section <= SECTION_PLT_GOT; section++)
        find_stubs(image, &image->sections[section], &stubs);
    LIST_SORT(&stubs, by_slot);
    name_stubs(image, &image->sections[SECTION_RELA_PLT], &stubs, symbols);
    if (image->sections[SECTION_PLT_GOT].size)
        name_stubs(image, &image->sections[SECTION_RELA_DYN], &stubs, symbols);
    free(stubs.items);
}

/* Of those that cover an address, the innermost comes last. */
static int by_place(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    if (a->start != b->start)
        return ORDER(a->start, b->start);
    return a->size != b->size ? ORDER(b->size, a->size) : ORDER(a->name, b->name);
}

static void load(const struct image *image, struct symbols *symbols)
{
    add_table(image, symbols, !image->sections[SECTION_SYMTAB].size);
    add_stubs(image, symbols);
    LIST_SORT(&symbols->sorted, by_place);
    symbols->is_loaded = image_is_intact(image);
    if (!symbols->is_loaded)
        symbols->sorted.count = 0;
}

static void read_name(const struct image *image, const struct symbol *symbol,
                      char name[LONGEST_NAME])
{
    const struct image_part *table =
        &image->sections[symbol->is_dynamic ? SECTION_DYNSTR : SECTION_STRTAB];
    size_t size = image_read_part(image, table, symbol->name, name, 256);
    if (!memchr(name, 0, size))
        size = image_read_part(image, table, symbol->name, name, LONGEST_NAME - 1);
    name[size] = 0;
    name[strcspn(name, "@")] = 0; /* its version */
}

/* Lower is better: malloc before __libc_malloc, and MPI_Send before PMPI_Send. */
static uint64_t awkwardness(const struct symbol *symbol, const char *name)
{
    const uint64_t is_private = symbol->binding < 2, is_resolver = symbol->binding == 0;
    /* glibc keeps this old name of free() for old programs. */
    const uint64_t length = strcmp(name, "cfree") == 0 ? LONGEST_NAME : strlen(name);
    return is_resolver << 49 | is_private << 48 | (uint64_t)strspn(name, "_") << 32 | length << 8 |
           (3 - symbol->binding);
}

/* Chooses among it and the aliases before it. */
static void give_name(const struct image *image, struct symbols *symbols, uint32_t position)
{
    struct symbol *symbol = &symbols->sorted.items[position];
    char best[LONGEST_NAME] = "", name[LONGEST_NAME];
    uint64_t least = UINT64_MAX;
    for (uint32_t back = 0; back <= MIN(position, MOST_ALIASES); back++) {
        const struct symbol *alias = symbol - back;
        if (alias->start != symbol->start || alias->size != symbol->size)
            break;
        read_name(image, alias, name);
        const uint64_t measure = awkwardness(alias, name);
        if (*name && (measure < least || (measure == least && strcmp(name, best) < 0))) {
            least = measure;
            memcpy(best, name, strlen(name) + 1);
        }
    }
    char *kept;
    if (!*best || !image_is_intact(image) ||
        asprintf(&kept, "%s%s", best, symbol->is_stub ? "@plt" : "") < 0)
        return;
    symbol->is_named = LIST_ADD(&symbols->names, MOST_SYMBOLS, kept);
    if (symbol->is_named)
        symbol->name = symbols->names.count - 1;
    else
        free(kept);
}

struct code_function symbols_function_at(const struct image *image, struct symbols *symbols,
                                         uint64_t address)
{
    if (!symbols->is_loaded && image_is_intact(image))
        load(image, symbols);
    const uint64_t base = image->segments[0].address, key = address - base;
    uint32_t position = COUNT_UP_TO(symbols->sorted.items, symbols->sorted.count, key);
    for (uint32_t tried = 0; position-- && tried < MOST_NESTED; tried++) {
        const struct symbol *symbol = &symbols->sorted.items[position];
        if (key - symbol->start >= symbol->size)
            continue;
        if (!symbol->is_named)
            give_name(image, symbols, position);
        return (struct code_function){base + symbol->start, base + symbol->start + symbol->size,
                                      symbol->is_named ? symbols->names.items[symbol->name] : NULL};
    }
    return (struct code_function){0};
}

void symbols_free(struct symbols *symbols)
{
    for (uint32_t i = 0; i < symbols->names.count; i++)
        free(symbols->names.items[i]);
    free(symbols->names.items);
    free(symbols->sorted.items);
}
