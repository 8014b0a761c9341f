/* The group whose events likwid_markerGetRegion() reports. The groups are those of PERFRT_GROUP,
 * and then the events of PERFRT_EVENTS as one more. The runtime must have started. */
#pragma once

#include <stdint.h>

#include "backends/events/events.h"

struct group_events {
    uint32_t count;
    const char *names[EVENTS_MAX]; /* as perfrt_read_count() takes them; null if left out */
};

/* Null without memory. */
const struct group_events *group_current(void);

void group_advance(void);
