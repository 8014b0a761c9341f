/* The mean of several runs' profiles, as far as functions_compare() reads one. Times are means and
 * samples are sums, so a sample stands for less time. Start with {0}. */
#pragma once

#include "tools/report/reduce/profile.h"

struct pooled_profile {
    struct profile profile;
    struct keyset libraries, functions; /* a key's value is its position in the profile, plus 1 */
    uint32_t runs;
};

/* The first profile lends its stacks, and so must last. Later ones count if both have samples. */
void pooled_profile_add(struct pooled_profile *pool, const struct profile *profile);

void pooled_profile_finish(struct pooled_profile *pool);
