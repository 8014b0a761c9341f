/* Open MPI's --app and Hydra's -configfile: files with a line for each part of an "a : b" job. */
#pragma once

#include "base/launcher_programs.h"

/* Gives the same job with the file's parts on the command line, where they can be read and
 * extended; or `words`, if there is no file or the launcher might read its lines differently. */
char *const *launch_unfold_parts(enum launcher_kind kind, char *const words[]);
