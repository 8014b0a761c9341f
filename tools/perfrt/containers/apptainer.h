/* Tells Apptainer or Singularity what to carry in. */
#pragma once

#include "tools/perfrt/containers/command.h"
#include "tools/perfrt/containers/inputs.h"

/* Such as "APPTAINERENV_". */
const char *apptainer_variable_prefix(enum engine engine);

/* Gives NAME=VALUE texts for the engine's environment, and options for its command line. Where the
 * command has a preload of its own, the runtime is added to that. */
bool apptainer_carry(struct container_command *command, const struct cargo *cargo,
                     struct strings *assignments, struct strings *options, struct problem *problem);
