/* Open MPI's parameters, and its ways to give ranks variables. */
#pragma once

#include "tools/lib/strings.h"

/* Version 4 or earlier, whose launcher is ORTE. Later ones have PRRTE. */
bool open_mpi_is_orte(const char *command);

/* An MCA parameter's value from an option, a variable or a file; null if none sets it. */
const char *open_mpi_parameter(char *const words[], const char *name);

/* Gives the command that carries `names` too. It may change `words` and the environment. */
char **open_mpi_forward(char **words, const struct strings *names);
