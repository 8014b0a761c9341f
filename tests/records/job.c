/* The program behind the committed job: MPI, OpenMP, a thread, a wrapped call and a socket's
 * energy. */
#include <mpi.h>
#include <perfrt.h>

#include "tests/programs/scenario.h"

static void *wait_a_little(void *unused)
{
    PERFRT_SCOPE("helper");
    usleep(20000);
    return unused;
}

int main(int argc, char **argv)
{
    int rank = 0, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    join_thread(start_thread(wait_a_little, NULL));
    perfrt_begin("solve");
    for (int step = 0; step < 3; step++) {
#pragma omp parallel num_threads(2)
        burn_ms(10);
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    }
    FILE *counter = rank ? NULL : fopen(argv[1], "r+");
    if (counter) {
        fputs("8000000", counter);
        fclose(counter);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    perfrt_end("solve");
    return MPI_Finalize();
}
