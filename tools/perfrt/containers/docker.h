/* Tells Docker or Podman what to carry in. */
#pragma once

#include "tools/perfrt/containers/command.h"
#include "tools/perfrt/containers/inputs.h"

/* What an image says of itself. Each is null if it does not, or is not on this host yet. */
struct docker_image {
    const char *user;
    const char *variables; /* a line each */
};

struct docker_image docker_inspect(const struct container_command *command);

/* Whether the program will be neither root nor sure to be the caller. */
bool docker_runs_as_other_user(const struct container_command *command,
                               const struct docker_image *image);

/* Puts LD_PRELOAD and its like into the cargo, after what the image or the command gives them. */
void docker_take_preload(struct container_command *command, const struct docker_image *image,
                         struct cargo *cargo);

/* Adds the options for the binds and the host's name. */
void docker_carry_files(const struct container_command *command, const struct cargo *cargo,
                        struct strings *options);

/* Adds an option for each variable or, with a `file`, writes them there and adds one for that. */
bool docker_carry_variables(const struct cargo *cargo, const char *file, struct strings *options,
                            struct problem *problem);
