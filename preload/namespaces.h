/* What dlmopen() loads sees no preload, so its OpenMP constructs and MPI calls pass no hook. */
#pragma once

#include <stdbool.h>

void namespaces_start(void);

/* Quick. Always false before glibc 2.35, which lists only the program's own. */
bool namespaces_exist(void);

/* Says what is missing because of them. Needs the loader's lock. */
void namespaces_note_unseen(bool wants_mpi);
