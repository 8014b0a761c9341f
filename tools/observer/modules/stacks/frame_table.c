#include "tools/observer/modules/stacks/frame_table.h"

#include <dwarf.h>

#include "base/compiler.h"

enum { LONGEST_COMMON_ENTRY = 512, LONGEST_ENTRY = 1 << 18, MOST_INDEXED = 1 << 18 };

struct cursor {
    const uint8_t *at, *end;
    uint64_t address; /* of `at` */
};

static bool take(struct cursor *cursor, size_t size, bool is_signed, uint64_t *value)
{
    if ((size_t)(cursor->end - cursor->at) < size)
        return false;
    *value = is_signed && cursor->at[size - 1] & 0x80 ? UINT64_MAX : 0;
    memcpy(value, cursor->at, size);
    cursor->at += size;
    cursor->address += size;
    return true;
}

static bool take_leb128(struct cursor *cursor, uint64_t *value)
{
    *value = 0;
    for (uint64_t shift = 0, byte; shift < 64 && take(cursor, 1, false, &byte); shift += 7) {
        *value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_pointer(struct cursor *cursor, uint8_t encoding, uint64_t *value)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    const uint64_t address = cursor->address;
    const uint8_t size = sizes[encoding & 7], relation = encoding & 0x70;
    if (!size || !take(cursor, size, encoding & DW_EH_PE_signed, value))
        return false;
    if (relation == DW_EH_PE_pcrel)
        *value += address;
    return relation == DW_EH_PE_pcrel || relation == DW_EH_PE_absptr;
}

/* Reads an entry, or as much as fits. Returns its whole size or 0; the cursor follows the length.
 */
static uint64_t read_entry(const struct image *image, const struct image_part *section,
                           uint64_t offset, uint8_t *buffer, size_t room, struct cursor *cursor)
{
    uint64_t length;
    size_t size = image_read_part(image, section, offset, buffer, MIN(room, 256));
    *cursor = (struct cursor){buffer, buffer + size, section->address + offset};
    if (!take(cursor, 4, false, &length) || length < 4 || length > section->size - offset - 4)
        return 0;
    const size_t wanted = MIN(length + 4, room);
    if (wanted > size && image_read_part(image, section, offset, buffer, wanted) != wanted)
        return 0;
    cursor->end = buffer + wanted;
    return length + 4;
}

/* Gives the encoding of its functions' addresses too. */
static bool read_common(const struct image *image, const struct image_part *section, bool is_debug,
                        uint64_t offset, Dwarf_CIE *common, uint8_t *encoding)
{
    static const unsigned char kind[EI_NIDENT] = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB};
    /* With room for libdw to look a little past a damaged one. */
    static uint8_t buffer[LONGEST_COMMON_ENTRY + 64];
    struct cursor cursor;
    Elf_Data data = {.d_buf = buffer};
    data.d_size = read_entry(image, section, offset, buffer, LONGEST_COMMON_ENTRY, &cursor);
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    if (!data.d_size || data.d_size > LONGEST_COMMON_ENTRY ||
        dwarf_next_cfi(kind, &data, !is_debug, 0, &next, &entry) != 0 || !dwarf_cfi_cie_p(&entry) ||
        entry.cie.initial_instructions > entry.cie.initial_instructions_end)
        return false;
    *common = entry.cie;
    *encoding = DW_EH_PE_absptr;
    if (*common->augmentation != 'z')
        return !*common->augmentation;
    cursor.at = common->augmentation_data;
    for (const char *letter = common->augmentation + 1; *letter; letter++) {
        uint64_t byte, ignored;
        if (!strchr("LPR", *letter))
            continue;
        if (cursor.at > cursor.end || !take(&cursor, 1, false, &byte) ||
            (*letter == 'P' && !take_pointer(&cursor, byte & 0xf, &ignored)))
            return false;
        if (*letter == 'R')
            *encoding = (uint8_t)byte;
    }
    return true;
}

/* False if it describes no function. `size` is 0 if there is no entry at all. */
static bool read_function(const struct image *image, const struct image_part *section,
                          bool is_debug, uint64_t offset, struct frame_entry *entry, uint64_t *size)
{
    static uint8_t buffer[LONGEST_ENTRY];
    struct cursor cursor;
    uint64_t common, length, skipped = 0;
    uint8_t encoding;
    *size = read_entry(image, section, offset, buffer, sizeof buffer, &cursor);
    if (!*size || *size > sizeof buffer || !take(&cursor, 4, false, &common) ||
        common == (is_debug ? UINT32_MAX : 0) ||
        !read_common(image, section, is_debug, is_debug ? common : offset + 4 - common,
                     &entry->common, &encoding) ||
        !take_pointer(&cursor, encoding, &entry->start) ||
        !take_pointer(&cursor, encoding & 0xf, &length) ||
        (*entry->common.augmentation && !take_leb128(&cursor, &skipped)) ||
        skipped > (size_t)(cursor.end - cursor.at))
        return false;
    entry->end = entry->start + length;
    entry->instructions = cursor.at + skipped;
    entry->instructions_end = cursor.end;
    /* A linker leaves those of discarded functions at 0. */
    return entry->start && entry->start < entry->end;
}

struct sorted_table {
    struct image_part rows, entries;
    uint64_t base;
};

struct sorted_row {
    int32_t start, entry;
};

/* All linkers write this one form of .eh_frame_hdr. */
static bool find_sorted_table(const struct image *image, struct sorted_table *table)
{
    static const uint8_t form[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                   DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct image_part *part = &image->sections[SECTION_EH_FRAME_HDR];
    struct {
        uint8_t form[4];
        int32_t entries;
        uint32_t count;
    } header;
    if (image_read_part(image, part, 0, &header, sizeof header) != sizeof header ||
        memcmp(header.form, form, sizeof form) != 0)
        return false;
    table->base = part->address;
    table->rows = (struct image_part){.offset = part->offset + sizeof header,
                                      .size = header.count * sizeof(struct sorted_row)};
    for (uint32_t i = 0; i < image->segment_count; i++) {
        table->entries = image->segments[i];
        if (image_part_holds(&table->entries, part->address + 4 + header.entries))
            return table->rows.size <= part->size - sizeof header;
    }
    return false;
}

static bool search_sorted_table(const struct image *image, const struct sorted_table *table,
                                uint64_t address, struct frame_entry *entry)
{
    const int64_t key = address - table->base;
    struct sorted_row rows[512];
    uint64_t first = 0, count = table->rows.size / sizeof *rows, size;
    while (count > COUNT_OF(rows)) {
        const uint64_t half = count / 2;
        if (!image_read_part(image, &table->rows, (first + half) * sizeof *rows, rows,
                             sizeof *rows))
            return false;
        const bool is_later = rows->start <= key;
        first += is_later ? half : 0;
        count = is_later ? count - half : half;
    }
    size = image_read_part(image, &table->rows, first * sizeof *rows, rows, count * sizeof *rows);
    const uint32_t before = COUNT_UP_TO(rows, size / sizeof *rows, key);
    return before && read_function(image, &table->entries, false,
                                   table->base + rows[before - 1].entry - table->entries.address,
                                   entry, &size);
}

static const struct image_part *section_of(const struct image *image, bool is_debug)
{
    return &image->sections[is_debug ? SECTION_DEBUG_FRAME : SECTION_EH_FRAME];
}

static void index_section(const struct image *image, bool is_debug, struct frame_index *index)
{
    uint64_t size = 1;
    for (uint64_t offset = 0, seen = 0; size && offset <= UINT32_MAX && seen < 2 * MOST_INDEXED;
         offset += size, seen++) {
        struct frame_entry entry;
        if (!read_function(image, section_of(image, is_debug), is_debug, offset, &entry, &size))
            continue;
        const struct frame_index_row row = {entry.start, (uint32_t)offset, is_debug};
        if (!LIST_ADD(&index->rows, MOST_INDEXED, row))
            return;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct frame_index_row *a = left, *b = right;
    return ORDER(a->start, b->start);
}

static bool holds(const struct frame_entry *entry, uint64_t address)
{
    return entry->start <= address && address < entry->end;
}

bool frame_table_find(const struct image *image, struct frame_index *index, uint64_t address,
                      struct frame_entry *entry)
{
    struct sorted_table table;
    const bool is_sorted = find_sorted_table(image, &table);
    if (is_sorted && search_sorted_table(image, &table, address, entry) && holds(entry, address))
        return true;
    if (!index->is_built) {
        if (!is_sorted)
            index_section(image, false, index);
        index_section(image, true, index);
        LIST_SORT(&index->rows, by_start);
        index->is_built = image_is_intact(image);
        if (!index->is_built)
            index->rows.count = 0;
    }
    const uint32_t before = COUNT_UP_TO(index->rows.items, index->rows.count, address);
    if (!before)
        return false;
    const struct frame_index_row *row = &index->rows.items[before - 1];
    uint64_t size;
    return read_function(image, section_of(image, row->is_debug), row->is_debug, row->offset, entry,
                         &size) &&
           holds(entry, address);
}
