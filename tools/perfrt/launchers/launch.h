/* What `perfrt run` does to an MPI launcher's command line, in this order. */
#pragma once

#include <stdbool.h>

#include "base/launchers/programs.h"

/* ---- parts_file.c */

/* Gives the same job with the file's parts on the command line, where they can be read and
 * extended; or `words`, if there is no file or the launcher might read its lines differently. */
char *const *launch_unfold_parts(enum launcher_kind kind, char *const words[]);

/* ---- binding.c */

/* Turns off the default binding, through the environment, unless the user has asked for a binding
 * there or in `words`. */
void launch_unbind(enum launcher_kind kind, char *const words[]);

/* ---- forward.c */

/* Gives the command to run in place of `words`, and may change the environment, whose LD_PRELOAD
 * must end with the runtime. */
char *const *launch_forward(enum launcher_kind kind, char *const words[]);
