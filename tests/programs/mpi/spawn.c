/* spawn [COUNT...]: rank 0 spawns COUNT more processes for each argument. All live to the end. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Comm links[8];
    int count = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&links[0]);
    if (links[0] != MPI_COMM_NULL)
        count = 1;
    for (int i = 1; i < argc && count < 8; i++)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, (int)strtol(argv[i], NULL, 10), MPI_INFO_NULL, 0,
                       MPI_COMM_WORLD, &links[count++], MPI_ERRCODES_IGNORE);
    for (int i = 0; i < count; i++)
        MPI_Barrier(links[i]);
    for (int i = 0; i < count; i++)
        MPI_Comm_disconnect(&links[i]);
    MPI_Finalize();
    return 0;
}
