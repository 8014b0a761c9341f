/* What `perfrt run` does to an MPI launcher's command line, in this order. */
#pragma once

#include <stdbool.h>

#include "base/launchers/launcher.h"
#include "base/text/text.h"
#include "tools/lib/strings.h"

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

/* ---- variables.c: the variables that must reach each rank, and how a user's value for one keeps
 * the runtime. */

/* Those in this process's environment, whose LD_PRELOAD must end with the runtime. */
struct strings launch_variable_names(void);

/* "NAME=VALUE", with what the runtime needs added to `users`. Null if `users.at` is. */
const char *launch_assignment(const char *name, struct span users);

/* The same for each item of a list that is "NAME=VALUE". */
char *launch_extend_list(const char *list, char separator);

/* `list` with `names` in front, where the user's own values for them win. */
char *launch_list_with(const struct strings *names, char separator, const char *list);

/* Extends what the launcher's options assign, and a program such as `env NAME=VALUE`. */
void launch_extend_words(char **words, bool after_host_names);

/* The last "NAME=VALUE" or "NAME" that one of `options` gives between two indices, or null. */
const char *launch_given(char *const words[], size_t first, size_t end, const char *options,
                         const char *name);

/* ---- open_mpi.c */

/* Version 4 or earlier, whose launcher is ORTE. Later ones have PRRTE. */
bool open_mpi_is_orte(const char *command);

/* An MCA parameter's value from an option, a variable or a file; null if none sets it. */
const char *open_mpi_parameter(char *const words[], const char *name);

/* Gives the command that carries `names` too. It may change `words` and the environment. */
char **open_mpi_forward(char **words, const struct strings *names);

/* ---- parameter_text.c: reads the lists and files in which launchers take variables. Nothing here
 * allocates. */

/* Moves the next word of a line from `rest` into `word`, without quotes around it. */
bool launch_text_next_word(struct span *rest, struct span *word);

/* As span_next(), but trims nothing, and a separator within quotes separates nothing. */
bool launch_text_next_item(struct span *rest, char separator, struct span *item);

/* What an Open MPI parameter or tune file last gives the MCA parameter, or by -x the variable.
 * `at` is null if it gives nothing. */
struct span launch_text_parameter(struct span file, const char *name);
struct span launch_text_variable(struct span file, const char *name);

/* The value of the last NAME=VALUE in a list, likewise. */
struct span launch_text_assigned(struct span list, char separator, const char *name);
