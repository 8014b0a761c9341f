/* A launcher's own binding of ranks to CPUs. */
#pragma once

#include <stdbool.h>

#include "base/launcher_programs.h"

/* Turns off the default binding, through the environment, unless the user has asked for a binding
 * there or in `words`. */
void launch_unbind(enum launcher_kind kind, char *const words[]);
