/* The code of an event on one PMU. */
#pragma once

#include <stdbool.h>

#include "backends/events/pmu.h"
#include "backends/events/spelling.h"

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
