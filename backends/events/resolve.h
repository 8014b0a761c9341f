/* From one spelling to the way to count it on this machine. */
#pragma once

#include <stdbool.h>

#include "backends/events/events.h"
#include "backends/events/pmu.h"
#include "backends/events/spelling.h"
#include "base/text/text.h"

/* Fills in `event`, but its name only if the head has a usual spelling. False if the spelling is
 * wrong; one that merely cannot be counted here gives SOURCE_NONE. */
bool event_resolve(const struct spelling *spelling, struct event *event, struct problem *problem);

/* What to tell a user whose event has no known name. Both calls return false. */

/* `pmu` is the one that the spelling names, or null. */
bool event_refuse_name(struct span name, const struct pmu *pmu, struct problem *problem);

/* For a spelling that names no PMU of this machine. */
bool event_refuse_head(const struct spelling *spelling, struct span name, struct problem *problem);

/* Why an event that is spelled correctly cannot be counted here. A call that gives the event a
 * reason returns true, as event_resolve() then does. */
bool event_unavailable(struct event *event, const char *reason, const char *remedy);
bool event_not_offered(struct event *event);
bool event_needs_sampling(struct event *event);

/* It means different things on the kinds of core. */
bool event_ambiguous(struct event *event);

/* For a name that no PMU in question has. False unless it is right on another machine or PMU. */
bool event_known_elsewhere(struct span name, struct event *event);

/* For a PMU that is not here. False unless other machines have it. */
bool event_on_absent_pmu(struct span name, struct event *event);
