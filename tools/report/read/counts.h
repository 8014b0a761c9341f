/* From a record's raw columns to counts. Both calls return a new array, one count an event. */
#pragma once

#include "tools/report/read/process.h"

struct value *counts_of_thread(const struct process *process, const struct record_thread *thread);
struct value *counts_of_region(const struct process *process, const struct record_thread *thread,
                               const struct record_region *region);

/* Each sum is unknown if either part is, and as uncertain as its more uncertain part. */
void counts_add(struct value *sums, const struct value *parts, uint32_t events);

/* Takes off the regions' counts what their own markers caused. `text` is the record's
 * RECORD_TEXT_MARKER_COST, or null. */
void marker_cost_take_off(struct process *process, const char *text);
