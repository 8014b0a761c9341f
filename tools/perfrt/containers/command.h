/* Reads a container engine's command line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/text/text.h"
#include "tools/lib/launcher_line.h"

/* Apptainer and Singularity are told through variables; the others through options. */
static inline bool engine_is_like_apptainer(enum engine engine)
{
    return engine == ENGINE_APPTAINER || engine == ENGINE_SINGULARITY;
}

/* With no `words`, it stands for a command that is yet to be typed. */
struct container_command {
    enum engine engine;
    char **words;   /* a copy, which may be changed */
    size_t action;  /* the index of the first word after the engine's own options */
    size_t options; /* of the first word after `run` or `exec` */
    size_t image;
};

/* False unless the command starts a container. */
bool container_command_read(struct container_command *command, char *const words[],
                            struct problem *problem);

/* One use of an option. Start with {0}. */
struct container_option {
    size_t next;
    char **word;       /* that holds the value */
    const char *value; /* within that word; "true" for a flag */
};

/* Finds the next use of --`name` or, unless it is 0, -`letter`. */
bool container_next_option(const struct container_command *command, const char *name, char letter,
                           struct container_option *option);

/* The value of its last use; null if there is none, or it is "false". */
const char *container_option(const struct container_command *command, const char *name,
                             char letter);

/* The value that --env-file gives a variable, or null. */
const char *container_file_value(const struct container_command *command, const char *name);

/* ---- run.c: `perfrt run` in front of a container engine. */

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
 * CPUs on its own host, and outside the container. */
char *const *container_run_behind_launcher(char *const words[],
                                           const struct container_options *options,
                                           struct problem *problem);
