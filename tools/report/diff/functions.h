/* Which functions' self times differ between two profiles, beyond what can be explained away. */
#pragma once

#include "tools/report/reduce/profile.h"
#include "tools/report/sections/sheet.h"

enum { OLD, NEW, SIDES };

/* Overloads and other namesakes of a library share one, as builds tell them apart differently. */
struct function_change {
    const char *name;
    const char *library; /* null for the kernel */
    struct cost self[SIDES];
    bool was_seen[SIDES]; /* on some stack */
    double sure;          /* the part of the difference that nothing explains, with its sign */
    double moved;         /* how much of the difference inlining can explain */
    const char *moved_to; /* the function that explains most of that */

    /* For the comparison itself. */
    uint32_t family; /* the library, whichever build */
    uint32_t caller; /* a change, or PROFILE_NONE; that of its heaviest stack */
    double caller_time, most_moved;
    bool is_nameless;
};

struct function_changes {
    struct function_change *items; /* the sure ones first, and the largest first */
    uint32_t count, sure_count;
    double unknown[SIDES]; /* time that may be any function's */
    char *problem;         /* why there is no comparison, if only one run has a profile */
};

struct function_changes functions_compare(const struct profile *const profiles[SIDES]);

void write_function_changes(struct sheet *sheet, const struct function_changes *changes, bool all);
