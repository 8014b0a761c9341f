/* Each MPI_Comm_spawn counts its processes from 0 again. Here they get ranks of their own. */
#pragma once

#include "tools/report/read/catalog.h"

/* Numbers a run's spawned ranks on from the others, spawn after spawn. Reorders the entries. */
void spawned_renumber(struct catalog *catalog, uint32_t run);
