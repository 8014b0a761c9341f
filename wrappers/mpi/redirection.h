/* Which imports of MPI's calls are pointed at stubs. Everything here needs the lock. */
#pragma once

#include "wrappers/imports.h"

/* `is_late` if the program has been running, and may hold addresses of MPI's functions. Null
 * without memory. */
const struct redirection *mpi_redirection_start(bool is_late);

/* Whether the application imports a call that starts MPI, or else finds stubs by dlsym(). */
bool mpi_start_is_seen(void);

/* Points the library's own MPI_ symbols at the same stubs, which reaches dlsym(). The PMPI_
 * ones stay, or a crash's backtrace would not name the call. */
void mpi_redirect_lookups(void);
