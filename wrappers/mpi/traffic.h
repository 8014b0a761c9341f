/* What an MPI call has moved, and to whom. calls.c times a call and knows its site; this side knows
 * the library's handles and the call's arguments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MPI_MOST_ARGUMENTS = 13, MPI_NO_PEER = -1 };

/* One place in the code that makes one call, on one call path of one thread. It lasts until the
 * process forks, and any thread may add to it. */
struct mpi_site;

/* Lies on the wrapper's stack, from before the call until after it. */
struct mpi_call {
    uintptr_t words[MPI_MOST_ARGUMENTS]; /* as the library will get them */
    struct mpi_site *site;               /* may be null */

    uint64_t bytes;     /* moved or waited for: these decide how long a transfer takes */
    int32_t awaited;    /* the world rank whose message it has ended with, or MPI_NO_PEER */
    bool found_nothing; /* a test or a probe */
};

/* These take a null site too. */
void mpi_site_sent(struct mpi_site *site, uint64_t bytes);
void mpi_site_received(struct mpi_site *site, uint64_t bytes);
void mpi_site_lacks_bytes(struct mpi_site *site, const char *reason);

/* Before a collective call: its twin for that group of ranks. */
struct mpi_site *mpi_site_among(struct mpi_site *site, uint32_t group_size, uint32_t group_id);
