/* Reads the lists and files in which launchers take variables. Nothing here allocates. */
#pragma once

#include "base/text/text.h"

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
