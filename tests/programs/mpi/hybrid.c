/* hybrid [thread | busy | abort | kill | kill-late]: each thread of each rank's default team tells
 * where it runs. */
#include "../seen.h"

#include <mpi.h>
#include <omp.h>
#include <signal.h>

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    int rank, ranks, provided = -1;
    if (strcmp(mode, "thread") == 0) {
        CHECK_EQUAL(MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided), MPI_SUCCESS);
        CHECK(provided >= MPI_THREAD_FUNNELED);
    } else {
        CHECK_EQUAL(MPI_Init(&argc, &argv), MPI_SUCCESS);
    }
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (strcmp(mode, "abort") == 0 && rank == ranks - 1)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(mode, "kill-late") == 0 && rank == ranks - 1)
        sleep_ms(400);
    if (strncmp(mode, "kill", strlen("kill")) == 0 && rank == ranks - 1)
        raise(SIGKILL);

#pragma omp parallel
    {
        print_seen("r%d.t%d", rank, omp_get_thread_num());
        burn_ms(strcmp(mode, "busy") == 0 ? 150 : 0);
    }

    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, ranks);
    return MPI_Finalize();
}
