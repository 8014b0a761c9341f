/* The options of a counter, as in PMC0:EDGEDETECT, turned into perf's spelling of its event. */
#pragma once

#include <stdbool.h>

#include "groups/file.h"

enum { OPTIONS_EVENT_SIZE = 512 };

/* The counter's event with its options applied, and named after them: the file's own text if there
 * are none, else text in `buffer`. If perf has no way to apply one, the result is false and `event`
 * is a name that no record has. */
bool counter_with_options(const struct group_counter *counter, char buffer[OPTIONS_EVENT_SIZE],
                          struct span *event);

/* Why a counter is left out, if it is: for that result, or as it does not suit the machine. */
const char *counter_why_not_counted(const struct group_counter *counter);
