/* Reads a launcher's command line, far enough to tell its options from the program's arguments. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/launchers/launcher.h"
#include "base/text/text.h"

/* The executable file that a shell would start. */
bool launch_find_program(const char *command, char path[PATH_MAX]);

/* Follows PATH and symbolic links. LAUNCHER_NONE for any other command. */
enum launcher_kind launch_kind_of_command(const char *command);

/* The same for a whole command line, which also shows whether it is Flux's. */
enum launcher_kind launch_kind_of_words(char *const words[]);

enum engine { ENGINE_NONE, ENGINE_APPTAINER, ENGINE_SINGULARITY, ENGINE_DOCKER, ENGINE_PODMAN };

enum engine engine_called(struct span name);

/* By name; a `singularity` that is a link to Apptainer is Apptainer. */
enum engine engine_of_command(const char *command);

/* The index of `run` in `flux run`; 0 for a launcher without subcommands. */
size_t launch_subcommand(char *const words[]);

/* The index of the first ":" after `index`, or of the null at the end. */
size_t launch_part_end(char *const words[], size_t index);

/* The index of the first option after `index`, in any part of an "a : b" line; 0 if there is
 * none. Start with 0. */
size_t launch_next_option(char *const words[], size_t index);

/* The same for the program of each part. */
size_t launch_next_program(char *const words[], size_t index);

/* Whether `word` is one of `names`, which are separated by spaces, with any number of dashes in
 * front and with or without "=VALUE". */
bool launch_option_is(const char *word, const char *names);

/* The index of the word that holds the option's value, and the value; 0 and "" if it is missing. */
size_t launch_option_value(char *const words[], size_t index, const char **value);

/* As in "-genv NAME VALUE". */
bool launch_option_has_two_values(char *const words[], size_t index);
