/* Prints nanoseconds: of a timestamp, and what the imports add to a send or receive with its bytes,
 * and to an empty MPI_Test, MPI_Testany and MPI_Iprobe. */
#include <mpi.h>

#include "tests/bench/bench.h"
#include "tests/bench/mpi/bare.h"

#define TIME_BATCH(least, statement)                                                               \
    do {                                                                                           \
        const int64_t start = now_ns();                                                            \
        for (int i = 0; i < BATCH_CALLS; i++)                                                      \
            (void)(statement);                                                                     \
        const double cost = (double)(now_ns() - start) / BATCH_CALLS;                              \
        (least) = cost < (least) ? cost : (least);                                                 \
    } while (0)

enum { TIMESTAMP, SEND, TEST = SEND + 2, TESTANY = TEST + 2, IPROBE = TESTANY + 2, COSTS = 9 };

int main(int argc, char **argv)
{
    BARE(MPI_Send);
    BARE(MPI_Recv);
    BARE(MPI_Test);
    BARE(MPI_Testany);
    BARE(MPI_Iprobe);
    MPI_Init(&argc, &argv);
    MPI_Comm self = MPI_COMM_WORLD;
    MPI_Request request;
    MPI_Status status;
    double least[COSTS], message = 0, never;
    int flag, index;
    for (int i = 0; i < COSTS; i++)
        least[i] = INFINITY;
    MPI_Irecv(&never, 1, MPI_DOUBLE, 0, 1, self, &request);
    for (int round = 0; round < 200; round++) {
        TIME_BATCH(least[TIMESTAMP], read_timestamp());
        TIME_BATCH(least[SEND], bare_MPI_Send(&message, 1, MPI_DOUBLE, 0, 0, self) ||
                                    bare_MPI_Recv(&message, 1, MPI_DOUBLE, 0, 0, self, &status));
        TIME_BATCH(least[SEND + 1], MPI_Send(&message, 1, MPI_DOUBLE, 0, 0, self) ||
                                        MPI_Recv(&message, 1, MPI_DOUBLE, 0, 0, self, &status));
        TIME_BATCH(least[TEST], bare_MPI_Test(&request, &flag, &status));
        TIME_BATCH(least[TEST + 1], MPI_Test(&request, &flag, &status));
        TIME_BATCH(least[TESTANY], bare_MPI_Testany(1, &request, &index, &flag, &status));
        TIME_BATCH(least[TESTANY + 1], MPI_Testany(1, &request, &index, &flag, &status));
        TIME_BATCH(least[IPROBE], bare_MPI_Iprobe(0, 2, self, &flag, &status));
        TIME_BATCH(least[IPROBE + 1], MPI_Iprobe(0, 2, self, &flag, &status));
    }
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    printf("%.2f %.2f", least[TIMESTAMP], (least[SEND + 1] - least[SEND]) / 2);
    for (int i = TEST; i < COSTS; i += 2)
        printf(" %.2f", least[i + 1] - least[i]);
    printf("\n");
    return MPI_Finalize();
}
