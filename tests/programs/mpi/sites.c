/* Calls whose lines a return address alone does not give. Each is marked with its site's name. */
#include <mpi.h>

static __attribute__((noinline)) void finish_step(void)
{
    static volatile int steps;
    steps++;
    MPI_Barrier(MPI_COMM_WORLD); /* site: MPI_Barrier */
}

#ifdef WITH_POINTER
static __typeof__(MPI_Bcast) *volatile chosen;
#endif

int main(int argc, char **argv)
{
#ifdef WITH_POINTER
    chosen = MPI_Bcast;
#endif
    MPI_Init(&argc, &argv); /* site: MPI_Init */
    finish_step();
    finish_step();
    int result = 0;
#ifdef WITH_POINTER
    __typeof__(MPI_Bcast) *volatile again = MPI_Bcast;
    result = chosen != again;
    chosen(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
#endif
    MPI_Finalize(); /* site: MPI_Finalize */
    return result;
}
