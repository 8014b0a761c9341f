/* Formulas over counters of which only the sum is known, such as memory channels. */
#pragma once

#include "groups/file.h"

/* Whether a valid formula has the same value however each sum is spread over its counters. */
bool shares_only_add_up(const struct group *group, struct span formula, struct problem *scratch);
