/* `perfrt run` in front of a container engine. */
#pragma once

#include "tools/perfrt/containers/command.h"

struct container_options {
    bool allow_counters, any_user;
    const char *profile; /* the seccomp profile to extend, or null */
};

struct container_run {
    struct container_command command;
    char *const *words; /* to start */
    bool opened;        /* the run's directory was made writable for every user */
};

/* Sets up this process's environment, and gives the command that carries the runtime in. */
bool container_run_prepare(struct container_run *run, char *const words[], const char *records,
                           const struct container_options *options, struct problem *problem);

/* Why a container would leave no record: known from the program's file, or else null. */
const char *container_run_obstacle(const struct container_run *run);

/* Whether the container outlives the command. */
bool container_run_is_detached(const struct container_run *run);

/* Takes back what only the container needed. */
void container_run_finish(const struct container_run *run, const char *records);

/* A launcher's command with `perfrt run` in front of each engine, so that every rank resolves its
 * CPUs on its own host, and outside the container. With `every_program`, also in front of any other
 * program that this host has. */
char *const *container_run_behind_launcher(char *const words[],
                                           const struct container_options *options,
                                           bool every_program, struct problem *problem);
