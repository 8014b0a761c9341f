/* As much of MPICH's ABI as one rank needs to send to itself, for a guest that has no MPI. */
#pragma once

#include <stdint.h>

enum { WORLD = 0x44000000, BYTE = 0x4c00010d, INT = 0x4c000405, SEND_TAG = 7, ANY_TAG = -1 };
enum { THREAD_MULTIPLE = 3, RECEIVED_BYTES = 24, NO_RANK = -1 };

extern int mock_thread_level;
/* If not null, the next MPI_Wait calls it after it has freed the request. */
extern void (*mock_after_completion)(void);

struct status {
    int low_bytes, high_bytes_and_cancelled, source, tag, error;
};

#define IN_BOTH_FORMS(name, ...) int MPI_##name(__VA_ARGS__), PMPI_##name(__VA_ARGS__)
IN_BOTH_FORMS(Init, int *argc, char ***argv);
IN_BOTH_FORMS(Finalize, void);
IN_BOTH_FORMS(Barrier, int comm);
IN_BOTH_FORMS(Iprobe, int source, int tag, int comm, int *found, struct status *status);
IN_BOTH_FORMS(Sendrecv, const void *from, int count, int type, int to, int tag, void *into,
              int room, int room_type, int source, int wanted, int comm, struct status *status);
IN_BOTH_FORMS(Isend, const void *from, int count, int type, int to, int tag, int comm,
              int *request);
IN_BOTH_FORMS(Irecv, void *into, int room, int type, int source, int tag, int comm, int *request);
IN_BOTH_FORMS(Comm_idup, int comm, int *copy, int *request);
IN_BOTH_FORMS(Comm_idup_with_info, int comm, int info, int *copy, int *request);
IN_BOTH_FORMS(Buffer_iflush, int *request);
IN_BOTH_FORMS(Comm_iflush_buffer, int comm, int *request);
IN_BOTH_FORMS(Session_iflush_buffer, int session, int *request);
IN_BOTH_FORMS(Grequest_start, void *query, void *release, void *cancel, void *state, int *request);
IN_BOTH_FORMS(Wait, int *request, struct status *status);

void mpi_barrier_(const int *comm, int *error);
void mpi_sendrecv_(const void *from, const int *count, const int *type, const int *to,
                   const int *tag, void *into, const int *room, const int *room_type,
                   const int *source, const int *wanted, const int *comm, struct status *status,
                   int *error);
