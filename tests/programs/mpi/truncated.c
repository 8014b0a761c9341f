/* Prints what becomes of a receive that does not fit, and of its neighbours, in each call that
 * completes several requests and ignores their statuses. Rank 1 sends to rank 0. With an argument,
 * MPI is started for many threads. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST = 70, SIZE = 20 };
enum way { WAITALL, TESTALL, WAITSOME, TESTSOME, WAITANY, TESTANY, WAYS };
enum { SMALL_PERSISTS = 1, OTHERS_PERSIST = 2 };

static int rank, handled, tag;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    handled++;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow requests between functions
static int complete(enum way way, int count, MPI_Request *requests, int *found)
{
    /* Hidden from gcc, which takes MPICH's constant for an empty array. */
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
    int indices[MOST], flag, error;
    switch (way) {
    case WAITALL:
        return MPI_Waitall(count, requests, ignored);
    case TESTALL:
        do
            error = MPI_Testall(count, requests, found, ignored);
        while (!error && !handled && !*found);
        return error;
    case WAITSOME:
        return MPI_Waitsome(count, requests, found, indices, ignored);
    case TESTSOME:
        return MPI_Testsome(count, requests, found, indices, ignored);
    case WAITANY:
        return MPI_Waitany(count, requests, found, MPI_STATUS_IGNORE);
    default:
        return MPI_Testany(count, requests, found, &flag, MPI_STATUS_IGNORE);
    }
}

/* A late one arrives during the call, and all others before it. */
static void send_all(int count, int late)
{
    static char out[SIZE];
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < count; i++)
        if (i != late)
            MPI_Send(out, SIZE, MPI_CHAR, 0, tag + i, MPI_COMM_WORLD);
    MPI_Send(out, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    if (late < 0)
        return;
    MPI_Recv(out, 0, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(2000);
    MPI_Send(out, SIZE, MPI_CHAR, 0, tag + late, MPI_COMM_WORLD);
}

static void try(enum way way, int count, int small, int persistence, bool is_late)
{
    static char in[MOST][SIZE];
    MPI_Request requests[MOST];
    int found = -1, class = 0;
    tag += MOST;
    if (rank) {
        send_all(count, is_late ? small : -1);
        return;
    }
    for (int i = 0; i < count; i++) {
        const int room = i == small ? SIZE / 2 : SIZE;
        if (persistence & (i == small ? SMALL_PERSISTS : OTHERS_PERSIST)) {
            MPI_Recv_init(in[i], room, MPI_CHAR, 1, tag + i, MPI_COMM_WORLD, &requests[i]);
            MPI_Start(&requests[i]);
        } else {
            MPI_Irecv(in[i], room, MPI_CHAR, 1, tag + i, MPI_COMM_WORLD, &requests[i]);
        }
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(in, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (is_late)
        MPI_Send(in, 0, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    handled = 0;
    MPI_Error_class(complete(way, count, requests, &found), &class);
    printf("way %d, %d of %d, persistence %d, late %d: error %d, handled %d, found %d, left ", way,
           small, count, persistence, is_late, class, handled, found);
    for (int i = 0; i < count; i++)
        putchar(requests[i] == MPI_REQUEST_NULL ? '.' : 'x');
    putchar('\n');
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv)
{
    MPI_Errhandler handler;
    int provided;
    MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    for (int way = 0; way < WAYS; way++)
        for (int persistence = 0; persistence < 4; persistence++) {
            try(way, 3, 1, persistence, false);
            try(way, MOST, 0, persistence, false);
            if (way <= TESTALL)
                try(way, 3, 1, persistence, true);
        }
    fflush(stdout);
    MPI_Finalize();
}
