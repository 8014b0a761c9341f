/* Three ranks whose traffic is known. Each writes that to expected.PID, in the form of
 * tests/programs/mpi_blocks.c, and what MPI has told it to told.RANK. */
#pragma once

#include <mpi.h>
#include <stddef.h>

enum { RANKS = 3, NONE = -1, ROOM = 4096 };

extern int rank, next, previous;
extern char out[ROOM], in[ROOM];

/* A message, with the call that has posted it. Peers are world ranks. */
void sent(const char *call, int peer, long bytes);
void received(const char *call, int peer, long bytes);

/* What a call without peers has put in and got out; either may be NONE. */
void moved(const char *call, long sent_bytes, long received_bytes);

void told(const char *what, long number);
void told_error(const char *what, int error);

void point_to_point(void);
void collectives(void);
void windows_and_files(void);
