/* What has to get into a container, and how each engine is told of it. */
#pragma once

#include <stdbool.h>

#include "base/text/text.h"
#include "tools/lib/strings.h"
#include "tools/perfrt/containers/command.h"

/* ---- inputs.c */

/* Where perfrt's files appear inside. */
#define CONTAINER_ROOT "/.perfrt"

enum { CONTAINER_MOST_BINDS = 24 };

struct container_inputs {
    const char *runtime; /* its path inside */
    const char *results; /* the directory that records are written in or under */
    struct strings names, values;
    struct bind {
        const char *outside, *inside;
        bool writable;
    } binds[CONTAINER_MOST_BINDS];
    size_t bind_count;
};

/* Replaces an earlier value. */
void inputs_set(struct container_inputs *inputs, const char *name, const char *value);

/* Takes the settings, in a form that needs neither hwloc nor libpfm4 nor any of the host's paths.
 * `cpus` is the list that the engine confines the container to, or null. */
bool inputs_take_settings(struct container_inputs *inputs, const char *cpus,
                          struct problem *problem);

/* Binds the runtime, and makes and binds `results`. With `any_user`, every user may write there. */
bool inputs_take_files(struct container_inputs *inputs, const char *results, bool any_user,
                       struct problem *problem);

/* Binds this host's spool if the results need one. It is private, so of no use to another user. */
bool inputs_take_spool(struct container_inputs *inputs, struct problem *problem);

/* Takes the variables that say which rank this is. */
void inputs_take_rank(struct container_inputs *inputs);

/* A bind as the argument of --mount, whose fields are CSV. */
const char *bind_as_mount(const struct bind *bind);

/* The same as OUTSIDE:INSIDE[:ro], which has no quoting. */
const char *bind_as_pair(const struct bind *bind);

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
