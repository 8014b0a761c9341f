/* Three threads get one request handle in turn. The library has given it out again while the waits
 * of the first two have yet to return, and each thread is joined there, so the order is certain.
 * The argument is the rank that the second thread sends to. */
#include <pthread.h>
#include <stdlib.h>

#include "tests/programs/mock_mpi/mock.h"

static int destination, failures;
static char buffer[64];

static void run_in_thread(void *(*work)(void *))
{
    pthread_t thread;
    const int error = pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
    failures += error;
}

static void finish(int *request, void (*meanwhile)(void))
{
    struct status status;
    mock_after_completion = meanwhile;
    const int error = MPI_Wait(request, &status);
    failures += error;
}

static void *third(void *unused)
{
    int request;
    failures += MPI_Isend(buffer, 2, INT, 0, SEND_TAG, WORLD, &request);
    finish(&request, NULL);
    return unused;
}

static void run_third(void)
{
    run_in_thread(third);
}

static void *second(void *unused)
{
    int request;
    failures += MPI_Isend(buffer, 1, INT, destination, SEND_TAG, WORLD, &request);
    finish(&request, run_third);
    return unused;
}

static void run_second(void)
{
    run_in_thread(second);
}

int main(int argc, char **argv)
{
    int request;
    destination = (int)strtol(argv[1], NULL, 10);
    mock_thread_level = THREAD_MULTIPLE;
    failures += MPI_Init(&argc, &argv);
    failures += MPI_Irecv(buffer, sizeof buffer, BYTE, 0, SEND_TAG, WORLD, &request);
    finish(&request, run_second);
    return MPI_Finalize() || failures;
}
