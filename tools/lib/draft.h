/* A record that a tool puts together in memory, and writes whole. Start with {0}. */
#pragma once

#include <stdbool.h>

#include "base/records/format.h"
#include "base/text/text.h"

struct draft {
    char *bytes; /* they move as the draft grows */
    uint32_t room;
};

/* One that stands for no process and starts now, with this host's name and the identity of the run
 * whose directory is `records`. Needs settings_load(). */
void draft_start(struct draft *draft, uint32_t flags, const char *records);

/* One that starts as a copy of a record's first bytes. */
void draft_copy(struct draft *draft, const char *bytes, uint32_t size);

/* Ends it now. Its ticks are nanoseconds if it came from draft_start(). */
void draft_end(struct draft *draft);

static inline struct record_header *draft_header(const struct draft *draft)
{
    return (struct record_header *)(void *)draft->bytes;
}

static inline void *draft_block(const struct draft *draft, record_ref ref)
{
    return draft->bytes + ref;
}

/* A zeroed block. */
record_ref draft_add(struct draft *draft, enum record_block_type type, size_t size);
record_ref draft_add_text(struct draft *draft, enum record_text_key key, struct span text);

/* `key` may be null. */
record_ref draft_add_tally(struct draft *draft, const char *name, const char *key, uint64_t value,
                           uint32_t flags);

/* A new path in `records` for a file of this process's, which ends with `suffix`. */
char *draft_path(const char *records, const char *suffix);

/* Writes it under another name first, with a checksum unless its state is RECORD_RUNNING; then it
 * is locked. Returns a descriptor or a negative errno: without `replaces`, -EEXIST too. */
int draft_write(struct draft *draft, const char *path, bool replaces);
