/* The options that `perfrt run` and `perfrt env` share. Most set a PERFRT_* variable. */
#pragma once

#include "tools/lib/options.h"
#include "tools/perfrt/containers/run.h"

extern const struct option run_options[];

/* Where the others go. */
extern struct container_options container_options;

/* The problem's text. If it begins with a variable that an option has set, that option takes the
 * variable's place. */
const char *run_options_reworded(const struct problem *problem);
