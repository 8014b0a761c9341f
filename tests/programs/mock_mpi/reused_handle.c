/* Three threads get one request handle in turn. The library has given it out again while the waits
 * of the first two have yet to return, and each thread is joined there, so the order is certain.
 * The argument says how the second thread gets its request. */
#include <pthread.h>
#include <string.h>

#include "tests/programs/mock_mpi/mock.h"

static const char *how;
static int failures;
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
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): it knows only some nonblocking calls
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

static int post(int *request)
{
    int copy;
    if (!strcmp(how, "idup"))
        return MPI_Comm_idup(WORLD, &copy, request);
    if (!strcmp(how, "idup_with_info"))
        return MPI_Comm_idup_with_info(WORLD, 0, &copy, request);
    if (!strcmp(how, "iflush"))
        return MPI_Buffer_iflush(request);
    if (!strcmp(how, "comm_iflush"))
        return MPI_Comm_iflush_buffer(WORLD, request);
    if (!strcmp(how, "session_iflush"))
        return MPI_Session_iflush_buffer(0, request);
    if (!strcmp(how, "generalized"))
        return MPI_Grequest_start(NULL, NULL, NULL, NULL, request);
    return MPI_Isend(buffer, 1, INT, strcmp(how, "send") ? NO_RANK : 0, SEND_TAG, WORLD, request);
}

static void *second(void *unused)
{
    int request;
    failures += post(&request);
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
    how = argv[1];
    mock_thread_level = THREAD_MULTIPLE;
    failures += MPI_Init(&argc, &argv);
    failures += MPI_Irecv(buffer, sizeof buffer, BYTE, 0, SEND_TAG, WORLD, &request);
    finish(&request, run_second);
    return MPI_Finalize() || failures;
}
