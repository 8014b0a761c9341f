/* Fortran's binding, which is a library of its own in every MPI. */
#include "tests/programs/mock_mpi/mock.h"

void mpi_barrier_(const int *comm, int *error)
{
    *error = PMPI_Barrier(*comm);
}

void mpi_sendrecv_(const void *from, const int *count, const int *type, const int *to,
                   const int *tag, void *into, const int *room, const int *room_type,
                   const int *source, const int *wanted, const int *comm, struct status *status,
                   int *error)
{
    *error = PMPI_Sendrecv(from, *count, *type, *to, *tag, into, *room, *room_type, *source,
                           *wanted, *comm, status);
}
