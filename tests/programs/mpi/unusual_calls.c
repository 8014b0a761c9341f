/* Calls that are hard to see or to place, in one process. The argument picks them. */
#include <dlfcn.h>
#include <mpi.h>
#include <setjmp.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static jmp_buf recovery;
static volatile int steps;

static APART void meet_all(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* chained */
}

static APART void meet_later(void)
{
    steps++;
    meet_all();
}

static APART void meet_either(int all)
{
    if (all)
        meet_all();
    else
        MPI_Barrier(MPI_COMM_SELF);
}

static APART void sum_energy(int *sum)
{
    MPI_Allreduce(&sum[1], sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    steps++;
}

static APART void sum_mass(int *sum)
{
    MPI_Allreduce(&sum[1], sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    steps++;
}

static APART void broadcast_deeply(void)
{
    char data[1 << 16];
    MPI_Bcast(data, 0, MPI_CHAR, 0, MPI_COMM_WORLD);
}

/* The first jump stays within the call, and so does the broadcast. */
// NOLINTNEXTLINE(readability-non-const-parameter): MPI's signature
static void recover(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    jmp_buf within;
    if (!setjmp(within))
        longjmp(within, 1);
    broadcast_deeply();
    longjmp(recovery, 1);
}

int main(int argc, char **argv)
{
    int (*early)(MPI_Comm) = dlsym(RTLD_DEFAULT, "MPI_Barrier");
    static int sum[2];
    MPI_Init(&argc, &argv);
    if (!strcmp(argv[1], "places")) {
        void (*volatile indirect)(void) = meet_later;
        meet_later();
        meet_either(steps);
        meet_either(!steps);
        indirect();
        sum_energy(sum);
        sum_mass(sum);
    } else if (!strcmp(argv[1], "dlsym")) {
        int (*late)(MPI_Comm) = dlsym(RTLD_DEFAULT, "MPI_Barrier");
        if (early != late || early(MPI_COMM_WORLD) || late(MPI_COMM_WORLD))
            return 1;
    } else if (!strcmp(argv[1], "longjmp")) {
        MPI_Errhandler handler;
        MPI_Comm_create_errhandler(recover, &handler);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
        if (!setjmp(recovery))
            MPI_Send(sum, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        broadcast_deeply();
    } else {
        ualarm(200000, 0);
        for (volatile int round = 0;; round++) {
            const int source = round < 3 ? MPI_PROC_NULL : 0;
            MPI_Recv(sum, 1, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* hangs */
            MPI_Recv(sum, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
    return MPI_Finalize();
}
