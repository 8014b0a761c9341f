/* Numbers that a feature puts in the record by name, and that the report merges without knowing the
 * feature. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/records/format.h"
#include "base/text/text.h"

/* Past it, further keys of each name and owner share the key TALLY_OTHERS, so sums stay whole. */
enum { TALLIES_MOST_KEYS = 65536 };
#define TALLY_OTHERS "(others)"

/* Each is a static constant: its address stands for it. */
struct measure {
    const char *name;
    bool is_peak;        /* of several, the largest counts, not the sum */
    const char *key;     /* for path_tally(); may be null */
    bool outlives_reset; /* perfrt_reset() hands it to the region around */
};

/* Finds or adds one; null without memory. `owner` is a thread's or region's block, or 0 for the
 * process, and `key` may be empty. It lasts until the process forks. */
struct record_tally *tally_find(const struct measure *measure, record_ref owner, struct span key);

/* These take a null `tally` too. Any thread may add, with no lock. */
void tally_add(struct record_tally *tally, uint64_t amount);

/* For a total that is read at the end, and again if an exec fails. Needs the lock. */
void tally_set(struct record_tally *tally, uint64_t total);

/* Says why it is RECORD_TALLY_UNKNOWN or RECORD_TALLY_PARTIAL; with 0 and null, that it is whole.
 */
void tally_qualify(struct record_tally *tally, uint32_t flag, const char *reason);

/* In a forked child. */
void tallies_forget(void);
