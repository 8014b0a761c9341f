/* Waits that hardly show in a main thread's calls of MPI, and long calls that wait for no rank. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STEPS = 4, STEP_US = 100000, ELEMENTS = 1 << 19 };
static int rank;

static void compute(double seconds)
{
    const clock_t start = clock();
    while ((double)(clock() - start) < seconds * CLOCKS_PER_SEC) {
    }
}

static void poll_for_rank_0(int sleeps)
{
    int found = 0;
    if (rank == 0) {
        usleep(STEPS * STEP_US);
        MPI_Send(NULL, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
        return;
    }
    while (!found) {
        sleeps ? (void)usleep(500) : compute(500e-6);
        MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Recv(NULL, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void *meet(void *unused)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return unused;
}

static void *listen_to_own_rank(void *unused)
{
    MPI_Recv(NULL, 0, MPI_CHAR, rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void meet_in_threads(void)
{
    for (int step = 0; step < STEPS; step++) {
        pthread_t thread;
        if (rank == 0)
            usleep(STEP_US);
        pthread_create(&thread, NULL, meet, NULL);
        pthread_join(thread, NULL);
    }
}

static void pack_beside_a_listener(void)
{
    pthread_t listener;
    pthread_create(&listener, NULL, listen_to_own_rank, NULL);
    char *bytes = calloc(2, ELEMENTS);
    MPI_Datatype alternate;
    MPI_Type_vector(ELEMENTS, 1, 2, MPI_CHAR, &alternate);
    MPI_Type_commit(&alternate);
    for (int step = 0; step < STEPS; step++)
        MPI_Sendrecv(bytes, 1, alternate, 0, 0, bytes + 1, 1, alternate, 0, 0, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
    free(bytes);
    usleep(STEPS * STEP_US);
    MPI_Send(NULL, 0, MPI_CHAR, rank, 1, MPI_COMM_WORLD);
    pthread_join(listener, NULL);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (!strcmp(argv[1], "threads"))
        meet_in_threads();
    else if (!strcmp(argv[1], "alone"))
        pack_beside_a_listener();
    else
        poll_for_rank_0(!strcmp(argv[1], "sleep"));
    MPI_Finalize();
    return 0;
}
