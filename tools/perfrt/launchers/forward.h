/* Carries the runtime and its settings through a launcher, to ranks on any host. */
#pragma once

#include "base/launcher_programs.h"

/* Gives the command to run in place of `words`, and may change the environment, whose LD_PRELOAD
 * must end with the runtime. */
char *const *launch_forward(enum launcher_kind kind, char *const words[]);
