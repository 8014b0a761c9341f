/* Memory that a user's processes on one host share by name, and that goes with the last of them.
 *
 * It is a System V segment that is removed at once. Linux still lets others list and attach it, so
 * it needs no descriptor, no file and nobody to clean up. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Zeroed for the first to ask, and inherited by a forked child. Null on failure. */
void *segment_share(uint64_t name, size_t size);
