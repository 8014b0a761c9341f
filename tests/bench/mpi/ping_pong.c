/* Prints the nanoseconds of an 8-byte message's round trip between two ranks: bare, and then
 * through the imports. The two take turns, since the distance
 * between a virtual machine's CPUs changes, and outweighs what is measured. */
#include <mpi.h>
#include <stdlib.h>

#include "tests/bench/bench.h"
#include "tests/bench/mpi/bare.h"

enum { BATCHES = 151, TRIPS = 200 };

static double round_trip(int rank, __typeof__(MPI_Send) *send, __typeof__(MPI_Recv) *receive)
{
    double message = 0;
    const int64_t start = now_ns();
    for (int i = 0; i < 2 * TRIPS; i++)
        if (i % 2 == rank && send)
            send(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else if (i % 2 == rank)
            MPI_Send(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
        else if (receive)
            receive(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Recv(&message, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return (double)(now_ns() - start) / TRIPS;
}

struct turn {
    double bare, measured;
};

static int by_ratio(const void *left, const void *right)
{
    const struct turn *a = left, *b = right;
    return (a->measured / a->bare > b->measured / b->bare) -
           (a->measured / a->bare < b->measured / b->bare);
}

int main(int argc, char **argv)
{
    int rank;
    struct turn turns[BATCHES];
    BARE(MPI_Send);
    BARE(MPI_Recv);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < BATCHES; i++) {
        turns[i].bare = round_trip(rank, bare_MPI_Send, bare_MPI_Recv);
        turns[i].measured = round_trip(rank, NULL, NULL);
    }
    qsort(turns, BATCHES, sizeof *turns, by_ratio);
    if (rank == 0)
        printf("%.2f %.2f\n", turns[BATCHES / 2].bare, turns[BATCHES / 2].measured);
    return MPI_Finalize();
}
