/* `perfrt run --repeat`: runs of one name, one after another. Each is made by a forked copy of this
 * process, so that it starts from the same environment and descriptors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tools/lib/child.h"

enum { MOST_REPEATS = 1000 };

/* `run` makes the run with the id that it is given, and returns its exit status. Returns the
 * series' status, or dies of the signal that has ended it. */
int series_run(uint32_t repeats, char *const words[], int (*run)(const char *id));

/* Within `run`, once the command has ended. Prints the run's line, and after the last run the
 * median. Returns whether a summary is due, as it always is outside a series. */
bool series_note_run(const struct child_result *result, uint64_t start_ns);
