/* Which groups and events PERFRT_GROUP and PERFRT_EVENTS select. All text lasts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum { SELECTION_MAX_GROUPS = 16 };

struct selection {
    /* Comma-separated, as events_parse() takes them; may be empty. The events of each metric are
     * repeated in braces, which asks for them to be counted together. */
    const char *events;
    struct selected_group {
        const char *name;
        struct span text; /* of its file, for the record */
    } groups[SELECTION_MAX_GROUPS];
    uint32_t group_count;
    /* Events that are left out, one a line, whose spelling remains to be checked. */
    const char *uncounted_on_cores, *uncounted_on_sockets;
    const char *warning;            /* of the events and metrics that were left out, or null */
    uint32_t sockets, numa_domains; /* 0 if unknown, or if no formula reads them */
    bool needs_clock;               /* a formula reads inverseClock */
};

/* After a fault, `selection` holds what the rest of the settings select. */
bool selection_read(struct selection *selection, struct problem *problem);

/* The same for these texts in place of the settings. Either may be null. */
bool selection_of(struct selection *selection, const char *names, const char *events,
                  struct problem *problem);

/* Makes the settings' relative paths absolute in the environment, for descendants that start in
 * another directory. Like environment_set(), for start-up only. */
void selection_pass_on(void);
