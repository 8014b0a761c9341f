/* The record in which `perfrt run` leaves the socket-wide values of a run. It has no thread. */
#pragma once

#include <stddef.h>

#include "backends/events.h"
#include "base/record_format.h"

/* Describes the run and the list's node events, and returns a zeroed block for their counts. */
struct record_node *node_record_begin(const struct event_list *list, size_t block_size);

/* Returns 0 for null, or if there is no room. */
record_ref node_record_text(const char *text);

/* Returns 0 or a negative errno. */
int node_record_write(const char *records);
