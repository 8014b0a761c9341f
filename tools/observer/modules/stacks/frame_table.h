/* Finds a function's entry in .eh_frame or .debug_frame. */
#pragma once

#include <elfutils/libdw.h>

#include "tools/observer/modules/stacks/common.h"
#include "tools/observer/modules/stacks/image.h"

struct frame_index_row {
    uint64_t start;
    uint32_t offset;
    bool is_debug;
};

/* Start with zeros. It stays empty if the file has a sorted table of its own, and nothing else. */
struct frame_index {
    bool is_built;
    LIST_OF(struct frame_index_row) rows;
};

/* What it points to lasts until the next search. */
struct frame_entry {
    uint64_t start, end;
    Dwarf_CIE common;
    const uint8_t *instructions, *instructions_end;
};

bool frame_table_find(const struct image *image, struct frame_index *index, uint64_t address,
                      struct frame_entry *entry);
