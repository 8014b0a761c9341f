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

/* ---- encode.c: the code of an event on one PMU. */

struct encoding {
    struct event_code code;
    bool named;             /* by a name and not by numbers, which differ between kinds of core */
    enum event_modes modes; /* those that the code itself asks for */
    struct pmu_alias alias; /* its scale is 1 if the event is no alias */
};

enum encode_result {
    ENCODED,
    ENCODE_UNKNOWN, /* this PMU has no event of the name */
    ENCODE_WRONG,   /* see the problem */
};

/* `name` is a raw code, an alias, a generic or a vendor's name; if it is empty, a term may be that.
 * For ENCODE_UNKNOWN it is left at the name that was not found. A core PMU with an empty name
 * stands for one that sysfs does not show. */
enum encode_result event_encode(const struct pmu *pmu, struct span *name, struct span terms,
                                struct encoding *encoding, struct problem *problem);

/* rHEX, or 0xHEX as vendors print a whole event select register. */
bool event_is_raw(struct span name);

/* Whether any term is more than a label such as name=. */
bool terms_shape_code(struct span terms);

/* What can be checked without the PMU. */
bool terms_check(struct span terms, struct problem *problem);
