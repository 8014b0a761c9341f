/* Usage: random_waits SEED PHASE...
 * Random traffic and delays. Each rank writes to truth.RANK, as lines of JSON, what it has sent and
 * how long it has really waited: the ranks share a clock, and tell each other when they came. */
#include <mpi.h>
#include <perfrt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/programs/random.h"

#define SITE __attribute__((noinline)) static void

enum { MESSAGES = 200, LARGEST_POWER = 17, STEPS = 8, LARGE = 8 << 20 };

static int rank, ranks;
static uint64_t state;
static FILE *truth;
static double buffer[LARGE / sizeof(double)];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int random_rank(void)
{
    return (int)random_below(&state, (uint32_t)ranks);
}

static void delay(int who)
{
    const long nanoseconds = 10000000 + (long)random_below(&state, 20000000);
    if (rank == who)
        nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
}

/* A call that began at `entered` has just ended, and the last of its ranks came at `came`. */
static void tell_wait(const char *function, double entered, double came, int late)
{
    const double left = now(), ready = came > entered ? came : entered;
    fprintf(truth, "{\"function\": \"%s\", \"wait\": %.9f, \"rest\": %.9f, \"late\": %d}\n",
            function, ready - entered, left - ready, late);
}

SITE traffic(void)
{
    perfrt_begin("traffic");
    for (int m = 0; m < MESSAGES; m++) {
        const int from = random_rank(), to = (from + 1 + random_rank() % (ranks - 1)) % ranks;
        const int bytes = (int)random_below(&state, 1U << random_below(&state, LARGEST_POWER));
        if (rank == from) {
            MPI_Send(buffer, bytes, MPI_BYTE, to, m, MPI_COMM_WORLD);
            fprintf(truth, "{\"from\": %d, \"to\": %d, \"bytes\": %d}\n", from, to, bytes);
        } else if (rank == to) {
            MPI_Recv(buffer, LARGE, MPI_BYTE, MPI_ANY_SOURCE, m, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    perfrt_end("traffic");
}

static void send_time(int to, int bytes)
{
    buffer[0] = now();
    MPI_Send(buffer, bytes, MPI_BYTE, to, MESSAGES, MPI_COMM_WORLD);
    fprintf(truth, "{\"from\": %d, \"to\": %d, \"bytes\": %d, \"timed\": true}\n", rank, to, bytes);
}

/* A macro, so that each use is a site in a function of its own. */
#define RECEIVE_TIME(from, late)                                                                   \
    do {                                                                                           \
        const double entered = now();                                                              \
        MPI_Recv(buffer, LARGE, MPI_BYTE, from, MESSAGES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);      \
        tell_wait(__func__, entered, buffer[0], late);                                             \
    } while (0)

#define MEET(late)                                                                                 \
    do {                                                                                           \
        double entered = now(), came;                                                              \
        MPI_Allreduce(&entered, &came, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);                    \
        tell_wait(__func__, entered, came, late);                                                  \
    } while (0)

SITE late_sender(void)
{
    const int from = random_rank(), to = (from + 1) % ranks;
    for (int step = 0; step < STEPS; step++) {
        delay(from);
        if (rank == from)
            send_time(to, sizeof *buffer);
        else if (rank == to)
            RECEIVE_TIME(from, from);
    }
}

/* The sender is late in every other step. */
SITE large(void)
{
    const int from = random_rank(), to = (from + 1) % ranks;
    for (int step = 0; step < STEPS; step++) {
        delay(step % 2 ? from : -1);
        if (rank == from)
            send_time(to, LARGE);
        else if (rank == to)
            RECEIVE_TIME(from, from);
    }
}

SITE chain(void)
{
    const int head = random_rank(), next = (rank + 1) % ranks;
    for (int step = 0; step < 2 * STEPS; step++) {
        delay(head);
        if (rank != head)
            RECEIVE_TIME((rank + ranks - 1) % ranks, head);
        if (next != head)
            send_time(next, sizeof *buffer);
    }
}

SITE slow_rank(void)
{
    const int slow = random_rank();
    for (int step = 0; step < STEPS; step++) {
        delay(slow);
        MEET(slow);
    }
}

SITE in_turn(void)
{
    for (int step = 0; step < 4 * ranks; step++) {
        delay(step % ranks);
        MEET(-1);
    }
}

int main(int argc, char *argv[])
{
    static const struct {
        const char *name;
        void (*run)(void);
    } phases[] = {{"traffic", traffic}, {"late_sender", late_sender}, {"large", large},
                  {"chain", chain},     {"slow_rank", slow_rank},     {"in_turn", in_turn}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    char path[32];
    snprintf(path, sizeof path, "truth.%d", rank);
    if (argc < 2 || ranks < 2 || !(truth = fopen(path, "w")))
        return 2;
    state = strtoull(argv[1], NULL, 10);
    memset(buffer, 1, sizeof buffer);
    for (int word = 2; word < argc; word++)
        for (size_t p = 0; p < sizeof phases / sizeof *phases; p++)
            if (strcmp(argv[word], phases[p].name) == 0) {
                MPI_Barrier(MPI_COMM_WORLD);
                phases[p].run();
            }
    MPI_Finalize();
    return fclose(truth) != 0;
}
