/* Where the wall time went, if the profile's functions do not tell and no finding does. None of
 * it need be a fault. */
#pragma once

#include "tools/report/sections/sections.h"

struct hint {
    const char *kind;
    char *text;
    const char *next; /* how to look further */
    double share;     /* of the wall time, or of the CPU time */
    double seconds;
};

struct hints {
    struct hint *items;
    uint32_t count;
};

struct hints hints_find(const struct results *results);

/* A new sentence on why there are too few samples to show functions, with the remedy. */
char *hints_why_no_profile(const struct overview *overview);
