/* Tells what happened between MPI's start and its end from what came before and after: see
 * TALLY_MPI_WINDOW. */
#pragma once

#include "markers/feature.h"

/* After a call that has started MPI, and before one that ends it. With sessions there may be
 * several of each. */
void mpi_window_open(void);
void mpi_window_close(void);

extern const struct feature mpi_window_feature;
