#include "base/records/checksum.h"

#include <string.h>

#include "base/compiler.h"

enum { LANES = 4, LINE_WORDS = RECORD_ALIGN / sizeof(uint64_t) };

/* Each step can be undone, so a change to one word always changes its lane. */
ALWAYS_INLINE uint64_t mix(uint64_t lane, uint64_t word)
{
    lane += word * UINT64_C(0xbf58476d1ce4e5b9);
    return (lane << 31 | lane >> 33) * UINT64_C(0x9e3779b97f4a7c15);
}

ALWAYS_INLINE void add_line(uint64_t lanes[LANES], const char *line)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < LINE_WORDS; i++) {
        uint64_t word;
        memcpy(&word, line + i * sizeof word, sizeof word);
        lanes[i % LANES] = mix(lanes[i % LANES], word);
    }
}

struct checksum checksum_start(const struct record_header *header)
{
    struct checksum sum = {{1, 2, 3, 4}, .covers_seen = header->state == RECORD_KILLED};
    struct record_header blank = *header;
    blank.checksum = 0;
    for (size_t at = 0; at < sizeof blank; at += RECORD_ALIGN)
        add_line(sum.lanes, (const char *)&blank + at);
    return sum;
}

void checksum_add(struct checksum *sum, const void *bytes, size_t size)
{
    struct checksum own = *sum; /* so that it can stay in registers */
    for (const char *line = bytes; size >= RECORD_ALIGN;
         line += RECORD_ALIGN, size -= RECORD_ALIGN) {
        const bool starts_block = own.left_in_block < RECORD_ALIGN;
        if (starts_block) {
            struct record_block block;
            memcpy(&block, line, sizeof block);
            own.left_in_block = block.size < RECORD_ALIGN ? RECORD_ALIGN : block.size;
            own.skips_block = block.type == RECORD_SEEN && !own.covers_seen;
        }
        own.left_in_block -= RECORD_ALIGN;
        if (own.skips_block) {
            char blank[RECORD_ALIGN] = {0};
            if (starts_block)
                memcpy(blank, line, sizeof(struct record_block));
            add_line(own.lanes, blank);
        } else {
            add_line(own.lanes, line);
        }
    }
    *sum = own;
}

uint64_t checksum_finish(const struct checksum *sum)
{
    uint64_t result = 0;
    for (size_t i = 0; i < LANES; i++)
        result = mix(result, sum->lanes[i]);
    /* 0 stands for none, and no single flip may lead there. */
    return result & (result - 1) ? result : ~result;
}

uint64_t record_checksum(const void *record, uint32_t size)
{
    const struct record_header *header = record;
    struct checksum sum = checksum_start(header);
    checksum_add(&sum, header + 1, size - sizeof *header);
    return checksum_finish(&sum);
}

void record_seal(void *record)
{
    struct record_header *header = record;
    /* A reader that finds the checksum finds all that it covers. */
    __atomic_store_n(&header->checksum, record_checksum(header, header->used), __ATOMIC_RELEASE);
}
