/* An event's block in the record. */
#pragma once

#include "backends/events.h"

/* Needs the lock. Either column may be RECORD_NO_COLUMN. */
void record_add_event(const struct event *event, int32_t column, int32_t running_column);
