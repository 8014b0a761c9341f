/* Ranks in a ring smooth their cells and pass on a border. Rank 0 has twice the cells of any other.
 *
 *     mpicc -O2 -g ring.c -o ring
 *     perfrt run -- mpirun -np 2 ./ring [STEPS]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 200000, BORDER = 256 };

static double cells[BORDER + 2 * CELLS];

static double smooth(int count)
{
    double sum = 0;
    for (int i = BORDER; i < BORDER + count; i++)
        sum += cells[i] = (cells[i - 1] + cells[i] + 1) / 3;
    return sum;
}

static void exchange(int rank, int size, int count)
{
    MPI_Sendrecv(&cells[count], BORDER, MPI_DOUBLE, (rank + 1) % size, 0, cells, BORDER, MPI_DOUBLE,
                 (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    const long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 50;
    const int count = rank == 0 ? 2 * CELLS : CELLS;
    double total = 0;
    for (long step = 0; step < steps; step++) {
        const double sum = smooth(count);
        exchange(rank, size, count);
        MPI_Allreduce(&sum, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("total: %.0f\n", total);
    MPI_Finalize();
    return 0;
}
