/* The checksum that seals a finished record. It covers `used` bytes, with the `checksum` field as
 * zero. So are the bodies of seen blocks, which the observer may write at any time, except in a
 * record with RECORD_KILLED: there they are the totals, and must be final before it is sealed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/records/format.h"

/* `record` starts with its header and has `used` bytes, which nobody may change afterwards. */
void record_seal(void *record);

/* What record_seal() would store, if the record had `size` bytes. Never 0. */
uint64_t record_checksum(const void *record, uint32_t size);

/* The same for a record that comes in pieces. */
struct checksum {
    uint64_t lanes[4];
    uint32_t left_in_block;
    bool covers_seen, skips_block;
};

struct checksum checksum_start(const struct record_header *header);
/* What follows the header, in multiples of RECORD_ALIGN. */
void checksum_add(struct checksum *sum, const void *bytes, size_t size);
uint64_t checksum_finish(const struct checksum *sum);
