/* Tells from samples of MPI calls that passed no wrapper, as through a PMPI_ name from dlsym. */
#pragma once

#include "tools/report/read/process.h"

/* Why some of its calls are missing, by the runtime's word or by samples; null if none seems to be.
 * The first call must come before its regions are flattened. */
const char *why_mpi_calls_are_unseen(const struct process *process);
