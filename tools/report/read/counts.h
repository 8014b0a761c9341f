/* From a record's raw columns to counts. */
#pragma once

#include "tools/report/read/process.h"

/* A new array, with a count for each event. */
struct value *counts_of_thread(const struct process *process, const struct record_thread *thread);

/* Fills in such an array, which starts as zeros. */
void counts_of_region(struct value *counts, const struct process *process,
                      const struct record_thread *thread, const struct record_region *region);

/* Fills in an unread thread's counts. The `partial` columns, or with null all, are lower bounds. */
void counts_take(struct value *counts, const struct process *process, const uint64_t *values,
                 const struct record_columns *missing, const struct record_columns *partial,
                 const char *why);

/* Each sum is unknown if either part is, and as uncertain as its more uncertain part. */
void counts_add(struct value *sums, const struct value *parts, uint32_t events);

/* Takes off the regions' counts what their own markers caused. `text` is the record's
 * RECORD_TEXT_MARKER_COST, or null. */
void marker_cost_take_off(struct process *process, const char *text);
