/* How each container engine is told of the inputs. */
#pragma once

#include "tools/lib/strings.h"
#include "tools/perfrt/containers/command.h"
#include "tools/perfrt/containers/inputs.h"

/* ---- apptainer.c */

/* Such as "APPTAINERENV_". */
const char *apptainer_variable_prefix(enum engine engine);

/* Gives NAME=VALUE texts for the engine's environment, and options for its command line. Where the
 * command has a preload of its own, the runtime is added to that. */
bool apptainer_carry(struct container_command *command, const struct container_inputs *inputs,
                     struct strings *assignments, struct strings *options, struct problem *problem);

/* ---- docker.c */

/* What an image says of itself. Each is null if it does not, or is not on this host yet. */
struct docker_image {
    const char *user;
    const char *variables; /* a line each */
};

struct docker_image docker_inspect(const struct container_command *command);

/* Whether the program will be neither root nor sure to be the caller. */
bool docker_runs_as_other_user(const struct container_command *command,
                               const struct docker_image *image);

/* Puts LD_PRELOAD and its like into the inputs, after what the image or the command gives them. */
void docker_take_preload(struct container_command *command, const struct docker_image *image,
                         struct container_inputs *inputs);

/* Adds the options for the binds and the host's name. */
void docker_carry_files(const struct container_command *command,
                        const struct container_inputs *inputs, struct strings *options);

/* Adds an option for each variable or, with a `file`, writes them there and adds one for that. */
bool docker_carry_variables(const struct container_inputs *inputs, const char *file,
                            struct strings *options, struct problem *problem);

/* ---- seccomp.c */

/* Extends `profile` or, without one, the command's or the engine's own; the copy goes into
 * `directory`. Adds the options that are needed, or changes the command's. */
bool seccomp_allow_counters(struct container_command *command, const char *profile,
                            const char *directory, struct strings *options,
                            struct problem *problem);
