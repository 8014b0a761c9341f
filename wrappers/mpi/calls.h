/* MPI calls as regions. The hooks in preload/mpi.c add an init or finalize that no import leads to.
 */
#pragma once

#include <stdbool.h>

#include "wrappers/imports.h"

extern __attribute__((visibility("hidden"))) bool mpi_regions_wanted;

const struct redirection *mpi_calls_start(void);
