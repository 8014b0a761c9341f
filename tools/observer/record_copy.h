/* A copy of a record that its process is still writing. */
#pragma once

#include "base/record_format.h"
#include "base/text.h"

struct record_copy {
    int fd;
    char *bytes;
    uint32_t size;
};

/* Reads the record again, which moves `bytes`. */
bool record_copy_refresh(struct record_copy *copy);

/* Null unless a block of this type, with at least `least` bytes, lies there. */
const void *record_copy_block(const struct record_copy *copy, record_ref ref, uint32_t type,
                              size_t least);

/* Empty unless a whole text lies there. */
struct span record_copy_text(const struct record_copy *copy, record_ref ref);

void record_copy_close(struct record_copy *copy);
