/* The program behind the committed records: two workers, nested, overlapping and open regions, a
 * team under a marker, and ranks that pass messages around. */
#include <mpi.h>
#include <perfrt.h>

#include "tests/programs/scenario.h"

static void *work(void *steps)
{
    for (intptr_t step = 0; step < (intptr_t)steps; step++) {
        PERFRT_SCOPE("step");
        burn_ms(2);
        PERFRT_SCOPE("halo, \"east\"");
        sleep_ms(1);
    }
    return NULL;
}

static void team(void)
{
    PERFRT_SCOPE("team");
#pragma omp parallel num_threads(2)
    {
#pragma omp single
        sleep_ms(300);
#pragma omp critical
        sleep_ms(5);
    }
}

static void exchange(void)
{
    PERFRT_SCOPE("exchange");
    int rank = 0, ranks = 0, found = 0, sum = 0;
    char out[1000] = "", in[1000];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int bytes = 10; bytes <= 1000; bytes *= 10) {
        sleep_ms(20 * rank);
        MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + 1) % ranks, 0, in, sizeof in, MPI_BYTE,
                     MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    perfrt_begin("solve");
    join_thread(start_thread(work, (void *)3));
    join_thread(start_thread(work, (void *)5));
    perfrt_begin("größe");
    perfrt_end("solve");
    perfrt_end("größe");
    perfrt_end("never begun");
    MPI_Init(&argc, &argv);
    team();
    exchange();
    MPI_Finalize();
    perfrt_begin("unfinished");
    return 0;
}
