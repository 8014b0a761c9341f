/* Which imports of MPI's calls are pointed at stubs. All but the last two need the lock. */
#pragma once

#include "wrappers/imports.h"

/* `is_late` if the program has been running, and may hold addresses of MPI's functions. Null
 * without memory. */
const struct redirection *mpi_redirection_start(bool is_late);

/* Whether the application imports a call that starts MPI, or else finds stubs by dlsym(). */
bool mpi_start_is_seen(void);

/* Points the library's own MPI_ and PMPI_ symbols at the same stubs, which reaches dlsym(). */
void mpi_redirect_lookups(void);

/* Leads the object that holds `code` past those symbols, if it is a part of MPI. */
void mpi_spare_plugin(const void *code);

/* For a call that perfrt defines too. Among all loaded objects, since mpi4py opens the library
 * RTLD_LOCAL. Another profiling tool comes before the library, and so keeps working. */
void *mpi_next_definition(const char *name);
