#include "tools/observer/modules/stacks/image.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/compiler.h"
#include "tools/observer/modules/stacks/common.h"
#include "tools/observer/modules/stacks/machine.h"

bool image_read(const struct image *image, uint64_t offset, void *bytes, size_t size)
{
    if (offset > image->size || size > image->size - offset)
        return false;
    if (!image->memory)
        return pread(image->fd, bytes, size, offset) == (ssize_t)size;
    memcpy(bytes, image->memory + offset, size);
    return true;
}

size_t image_read_part(const struct image *image, const struct image_part *part, uint64_t at,
                       void *bytes, size_t size)
{
    if (at >= part->size)
        return 0;
    size = MIN(size, part->size - at);
    return image_read(image, part->offset + at, bytes, size) ? size : 0;
}

static const struct image_part *segment_at(const struct image *image, uint64_t address)
{
    for (uint32_t i = 0; i < image->segment_count; i++)
        if (image_part_holds(&image->segments[i], address))
            return &image->segments[i];
    return NULL;
}

size_t image_read_at_address(const struct image *image, uint64_t address, void *bytes, size_t size)
{
    const struct image_part *segment = segment_at(image, address);
    return segment ? image_read_part(image, segment, address - segment->address, bytes, size) : 0;
}

/* Not by the mapping's first page, which lld lets two segments share. */
uint64_t image_address_of(const struct image *image, uint64_t offset)
{
    for (uint32_t i = 0; i < image->segment_count; i++) {
        const struct image_part *segment = &image->segments[i];
        if (offset - segment->offset < segment->size)
            return offset - segment->offset + segment->address;
    }
    return offset;
}

const void *image_next_row(struct image_rows *rows)
{
    if (rows->taken + rows->row_size > rows->filled) {
        rows->filled = image_read_part(rows->image, rows->part, rows->position, rows->buffer,
                                       sizeof rows->buffer / rows->row_size * rows->row_size);
        rows->position += rows->filled;
        rows->taken = 0;
        if (rows->filled < rows->row_size)
            return NULL;
    }
    rows->taken += rows->row_size;
    return rows->buffer + rows->taken - rows->row_size;
}

static struct image_part part_within(const struct image *image, uint64_t offset, uint64_t size,
                                     uint64_t address)
{
    const bool fits = offset <= image->size && size <= image->size - offset;
    return fits ? (struct image_part){offset, size, address} : (struct image_part){0};
}

static void read_id(const struct image *image, uint64_t offset, size_t size, char *text)
{
    uint8_t id[IMAGE_MOST_ID_BYTES];
    *text = 0;
    if (size <= sizeof id && image_read(image, offset, id, size))
        for (size_t i = 0; i < size; i++)
            snprintf(text + 2 * i, 3, "%02x", id[i]);
}

static void find_build_id(struct image *image, const Elf64_Phdr *notes)
{
    const struct image_part part = part_within(image, notes->p_offset, notes->p_filesz, 0);
    const uint64_t unit = notes->p_align == 8 ? 8 : 4;
    struct {
        Elf64_Nhdr header;
        char name[4];
    } note;
    for (uint64_t at = 0;
         at < 4096 && image_read_part(image, &part, at, &note, sizeof note) == sizeof note;) {
        at = ROUND_UP(at + sizeof note.header + note.header.n_namesz, unit);
        if (note.header.n_type == NT_GNU_BUILD_ID && memcmp(note.name, "GNU", 4) == 0) {
            image->build_id_offset = part.offset + at;
            read_id(image, image->build_id_offset, note.header.n_descsz, image->build_id);
            return;
        }
        at = ROUND_UP(at + note.header.n_descsz, unit);
    }
}

static void parse_segments(struct image *image, const Elf64_Ehdr *header)
{
    const struct image_part table =
        part_within(image, header->e_phoff, MIN(header->e_phnum, 256) * sizeof(Elf64_Phdr), 0);
    struct image_rows rows = {.image = image, .part = &table, .row_size = sizeof(Elf64_Phdr)};
    for (const Elf64_Phdr *row; (row = image_next_row(&rows));) {
        const struct image_part part =
            part_within(image, row->p_offset, row->p_filesz, row->p_vaddr);
        if (row->p_type == PT_LOAD && image->segment_count < IMAGE_MOST_SEGMENTS)
            image->segments[image->segment_count++] = part;
        else if (row->p_type == PT_GNU_EH_FRAME)
            image->sections[SECTION_EH_FRAME_HDR] = part;
        else if (row->p_type == PT_NOTE && !*image->build_id)
            find_build_id(image, row);
    }
}

static void parse_sections(struct image *image, const Elf64_Ehdr *header)
{
    static const char *const wanted[SECTION_COUNT] = {
        [SECTION_EH_FRAME] = ".eh_frame", [SECTION_DEBUG_FRAME] = ".debug_frame",
        [SECTION_SYMTAB] = ".symtab",     [SECTION_STRTAB] = ".strtab",
        [SECTION_DYNSYM] = ".dynsym",     [SECTION_DYNSTR] = ".dynstr",
        [SECTION_RELA_PLT] = ".rela.plt", [SECTION_RELA_DYN] = ".rela.dyn",
        [SECTION_PLT] = ".plt",           [SECTION_PLT_SEC] = ".plt.sec",
        [SECTION_PLT_GOT] = ".plt.got",
    };
    const struct image_part table =
        part_within(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), 0);
    Elf64_Shdr of_names;
    if (image_read_part(image, &table, header->e_shstrndx * sizeof of_names, &of_names,
                        sizeof of_names) != sizeof of_names)
        return;
    const struct image_part names = part_within(image, of_names.sh_offset, of_names.sh_size, 0);
    struct image_rows rows = {.image = image, .part = &table, .row_size = sizeof(Elf64_Shdr)};
    for (const Elf64_Shdr *row; (row = image_next_row(&rows));) {
        char name[16] = "";
        if (row->sh_type == SHT_NOBITS || row->sh_flags & SHF_COMPRESSED)
            continue;
        image_read_part(image, &names, row->sh_name, name, sizeof name - 1);
        for (size_t i = 0; i < SECTION_COUNT; i++)
            if (wanted[i] && strcmp(name, wanted[i]) == 0)
                image->sections[i] = part_within(image, row->sh_offset, row->sh_size, row->sh_addr);
    }
}

bool image_parse(struct image *image)
{
    Elf64_Ehdr header;
    if (!image_read(image, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_machine != MACHINE_ELF)
        return false;
    image->entry = header.e_entry;
    parse_segments(image, &header);
    parse_sections(image, &header);
    return true;
}

bool image_is_intact(const struct image *image)
{
    struct stat status;
    if (image->memory)
        return true;
    if (fstat(image->fd, &status) != 0 || (uint64_t)status.st_size != image->size)
        return false;
    if (ns_of(status.st_mtim) == image->modified_ns)
        return true;
    /* It may only have been touched. */
    char id[sizeof image->build_id];
    read_id(image, image->build_id_offset, strlen(image->build_id) / 2, id);
    return *id && strcmp(id, image->build_id) == 0;
}
