/* What the sections of the profile share. */
#pragma once

#include "tools/report/sections/sections.h"

enum { LEAST_SAMPLES = 10 }; /* with fewer, people are shown no profile */

/* Of the profile's time. */
#define NOTABLE_SHARE 0.01
#define SLIGHT_SHARE 0.002

#define RESET_NOTE                                                                                 \
    "the samples of %s include the calls that perfrt_reset forgot; to leave a warm-up out, give "  \
    "it another name"

bool shows_profile(const struct results *results);

/* How many rows a table may have. This and the next follow --all and --top. */
uint32_t profile_rows(const struct sheet *sheet, const struct results *results, uint32_t usual);
bool is_worth_a_row(const struct results *results, struct cost cost, double least_share);

void put_function_label(struct sheet *sheet, const struct sampled_function *function);

/* Its time, and its share. */
void put_cost(struct sheet *sheet, const struct profile *profile, struct cost cost,
              const char *heading);
