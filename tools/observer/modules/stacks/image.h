/* An ELF file that nobody vouches for. It is read piece by piece and never mapped, so it takes no
 * memory, and one that is truncated or whose file system has gone only makes reads fail. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IMAGE_MOST_SEGMENTS = 16, IMAGE_MOST_ID_BYTES = 64 };

struct image_part {
    uint64_t offset, size, address;
};

enum image_section {
    SECTION_EH_FRAME_HDR,
    SECTION_EH_FRAME,
    SECTION_DEBUG_FRAME,
    SECTION_SYMTAB,
    SECTION_STRTAB,
    SECTION_DYNSYM,
    SECTION_DYNSTR,
    SECTION_RELA_PLT,
    SECTION_RELA_DYN,
    SECTION_PLT,
    SECTION_PLT_SEC,
    SECTION_PLT_GOT,
    SECTION_COUNT
};

struct image {
    int fd;             /* or -1 */
    const char *memory; /* stands in for the file */
    uint64_t size, modified_ns;

    uint64_t entry;
    uint32_t segment_count;
    struct image_part segments[IMAGE_MOST_SEGMENTS];
    struct image_part sections[SECTION_COUNT]; /* of size 0 if missing */
    uint64_t build_id_offset;
    char build_id[2 * IMAGE_MOST_ID_BYTES + 1];
};

/* Fills in all after the first four fields. False unless it is a program for this machine. */
bool image_parse(struct image *image);

/* Whether the file still has the contents that were parsed. Ask after reading. */
bool image_is_intact(const struct image *image);

/* All or nothing. */
bool image_read(const struct image *image, uint64_t offset, void *bytes, size_t size);

/* These two stop at the end of the section or segment, and return the number of bytes. */
size_t image_read_part(const struct image *image, const struct image_part *part, uint64_t at,
                       void *bytes, size_t size);
size_t image_read_at_address(const struct image *image, uint64_t address, void *bytes, size_t size);

/* The offset itself if no segment holds it. */
uint64_t image_address_of(const struct image *image, uint64_t offset);

static inline bool image_part_holds(const struct image_part *part, uint64_t address)
{
    return address - part->address < part->size;
}

/* Goes through a table of the file. Start with the first three fields. */
struct image_rows {
    const struct image *image;
    const struct image_part *part;
    size_t row_size;
    uint64_t position;
    size_t taken, filled;
    _Alignas(8) char buffer[16384];
};

/* Null after the last. */
const void *image_next_row(struct image_rows *rows);
