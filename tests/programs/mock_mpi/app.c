/* Calls in C's and in Fortran's way, directly and as a function's last jump. */
#include <string.h>

#include "tests/programs/mock_mpi/mock.h"

#define APART static __attribute__((noinline))
#define AT(value) (&(const int){value})

static const int sent[5] = {1, 2, 3, 4, 5}, world = WORLD;
static int error;

APART int last_in_c(void)
{
    return MPI_Barrier(WORLD);
}

APART void last_in_fortran(void)
{
    mpi_barrier_(&world, &error);
}

APART int exchange_in_c(void)
{
    char got[64] = "";
    struct status status;
    return MPI_Sendrecv(sent, 3, INT, 0, SEND_TAG, got, 64, BYTE, 0, ANY_TAG, WORLD, &status) ||
           memcmp(got, sent, 12) != 0 || status.tag != SEND_TAG;
}

APART int exchange_in_fortran(void)
{
    char got[64] = "";
    struct status status;
    mpi_sendrecv_(sent, AT(5), AT(INT), AT(0), AT(SEND_TAG), got, AT(64), AT(BYTE), AT(0),
                  AT(ANY_TAG), &world, &status, &error);
    return error || memcmp(got, sent, 20) != 0 || status.tag != SEND_TAG;
}

APART int probe(void)
{
    int found = 1;
    struct status status;
    return MPI_Iprobe(0, ANY_TAG, WORLD, &found, &status) || found;
}

int main(int argc, char **argv)
{
    int failures = MPI_Init(&argc, &argv);
    for (int i = 0; i < 1000; i++) {
        last_in_fortran();
        failures += error + last_in_c();
        failures += exchange_in_c() + exchange_in_fortran() + probe();
    }
    return MPI_Finalize() || failures;
}
