/* Ranks and threads with unequal work, and OpenMP before MPI's start and after its end. Each rank
 * prints as JSON what its own clock says of the time in between. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double useful;

static void work(double seconds)
{
    const double start = omp_get_wtime();
    nanosleep(&(struct timespec){.tv_nsec = (long)(seconds * 1e9)}, NULL);
#pragma omp atomic
    useful += omp_get_wtime() - start;
}

static __attribute__((noinline)) void uneven_team(double unit)
{
#pragma omp parallel num_threads(2)
    work(unit * (1 + 2 * omp_get_thread_num()));
}

int main(int argc, char **argv)
{
    const double unit = argc > 1 ? strtod(argv[1], NULL) : 0.02;
    int provided, rank;
    uneven_team(unit);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const double start = omp_get_wtime();
    double in_mpi = 0;
    useful = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 3; step++) {
        work(unit * (1 + 3 * rank));
        uneven_team(unit);
        in_mpi -= omp_get_wtime();
        MPI_Barrier(MPI_COMM_WORLD);
        in_mpi += omp_get_wtime();
    }
    const double elapsed = omp_get_wtime() - start;
    MPI_Finalize();
    printf("{\"elapsed\": %f, \"useful\": %f, \"mpi\": %f}\n", elapsed, useful, in_mpi);
    uneven_team(unit);
    return 0;
}
