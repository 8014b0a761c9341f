/* A private copy of a record file, whose writer may still be running, and its chain of blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"

struct snapshot {
    struct record_header header; /* checked */
    bool live;                   /* the writer still holds the file */
    char *bytes;
    uint32_t size; /* header.used, unless the file was cut or only its start was asked for */
};

enum snapshot_result {
    SNAPSHOT_OK,
    SNAPSHOT_ABSENT, /* its writer is only creating it, or has withdrawn it */
    SNAPSHOT_BAD,
};

/* Copies at most `limit` bytes of an open file, in place of the earlier copy. Start with {0}, and
 * release `bytes` in the end. A whole copy is checked against its checksum. */
enum snapshot_result snapshot_take(struct snapshot *snapshot, int file, uint32_t limit,
                                   struct problem *problem);
enum snapshot_result snapshot_read(struct snapshot *snapshot, const char *path, uint32_t limit,
                                   struct problem *problem);

/* One that borrows a whole record in memory. False if its header is not sound. */
bool snapshot_of_bytes(struct snapshot *snapshot, struct span bytes);

/* Null unless a block begins at `offset` that lies within the copy and is big enough for its type
 * and, for a text, its length. */
const struct record_block *snapshot_block(const struct snapshot *snapshot, uint32_t offset);

static inline size_t region_values_offset(const struct record_header *header)
{
    return header->version == 1 ? offsetof(struct record_region, begun_ticks)
                                : offsetof(struct record_region, values);
}

/* Empty unless a whole text lies there. */
struct span snapshot_text(const struct snapshot *snapshot, record_ref ref);

/* Says why the block at `offset` could not be used. Returns false. */
bool snapshot_explain(const struct snapshot *snapshot, uint32_t offset, struct problem *problem);
