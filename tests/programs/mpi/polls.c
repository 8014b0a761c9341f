/* One rank polls in three ways, each in a region, and prints what it has timed itself, as JSON. */
#include <mpi.h>
#include <perfrt.h>
#include <stdio.h>

enum { ROUNDS = 10, TIGHT = 20000, SPACED = 100 };

static void work(double seconds)
{
    for (const double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        ;
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    work(0.002);
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    (void)is_complete;
    return release(state);
}

int main(int argc, char **argv)
{
    double tight = 0, spaced = 0, last = 0;
    int flag;
    MPI_Init(&argc, &argv);
    for (int round = 0; round < ROUNDS; round++) {
        perfrt_begin("tight");
        double start = MPI_Wtime();
        for (int i = 0; i < TIGHT; i++)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
        tight += MPI_Wtime() - start;
        work(0.002);
        perfrt_end("tight");

        perfrt_begin("spaced");
        for (int i = 0; i < SPACED; i++) {
            work(5e-6);
            start = MPI_Wtime();
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
            spaced += MPI_Wtime() - start;
        }
        perfrt_end("spaced");

        /* The poll that succeeds takes 2 ms. */
        MPI_Request request;
        MPI_Grequest_start(query, release, cancel, NULL, &request);
        perfrt_begin("last");
        start = MPI_Wtime();
        for (int i = flag = 0; !flag; i++) {
            if (i == TIGHT)
                MPI_Grequest_complete(request);
            MPI_Test(&request, &flag, &(MPI_Status){0});
        }
        last += MPI_Wtime() - start;
        perfrt_end("last");
    }
    printf("{\"tight\": %g, \"spaced\": %g, \"last\": %g}\n", tight, spaced, last);
    return MPI_Finalize();
}
