/* PERFRT_STACKS: the calls behind each new thread and each unmatched end, for the report to name.
 */
#pragma once

#include <stdint.h>

/* It takes the loader's lock, so the caller must not hold ours. */
void stacks_note_creation(uint32_t thread_index);
