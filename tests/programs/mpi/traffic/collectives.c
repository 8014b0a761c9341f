/* Calls without peers. What the standard ignores is given as invalid. */
#include "known.h"

#define WORLD MPI_COMM_WORLD
#define IGNORED 99, MPI_DATATYPE_NULL

static const int counts[] = {1, 2, 3, 4}, places[] = {0, 40, 80, 120};

static void rooted(void)
{
    const int root = 1;
    const long own = 4L * counts[rank];
    MPI_Bcast(in, 5, MPI_INT, root, WORLD);
    moved("Bcast", rank == root ? 20 : NONE, rank == root ? NONE : 20);
    MPI_Reduce(rank == root ? MPI_IN_PLACE : out, in, 6, MPI_INT, MPI_SUM, root, WORLD);
    moved("Reduce", 24, rank == root ? 24 : NONE);
    if (rank == root) {
        MPI_Gather(MPI_IN_PLACE, IGNORED, in, 2, MPI_INT, root, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, IGNORED, in, counts, places, MPI_INT, root, WORLD);
        MPI_Scatter(out, 3, MPI_INT, MPI_IN_PLACE, IGNORED, root, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, in, counts[rank], MPI_INT, root, WORLD);
    } else {
        MPI_Gather(out, 2, MPI_INT, NULL, IGNORED, root, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, root, WORLD);
        MPI_Scatter(NULL, IGNORED, in, 3, MPI_INT, root, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, counts[rank], MPI_INT, root, WORLD);
    }
    moved("Gather", 8, rank == root ? 24 : NONE);
    moved("Gatherv", own, rank == root ? 24 : NONE);
    moved("Scatter", rank == root ? 36 : NONE, 12);
    moved("Scatterv", rank == root ? 24 : NONE, own);
}

/* Without blocking, so that ranks seldom wait for each other. */
static void among_all(void)
{
    static int results[12][256];
    const long own = 4L * counts[rank];
    const int same[] = {counts[rank], counts[rank], counts[rank]};
    const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};
    const MPI_Datatype mine[] = {types[rank], types[rank], types[rank]};
    MPI_Request requests[12];
    int n = 0;
#define POST(call, sent_bytes, received_bytes, ...)                                                \
    (MPI_##call(__VA_ARGS__, WORLD, &requests[n]), n++, moved(#call, sent_bytes, received_bytes))
    POST(Iallreduce, 28, 28, MPI_IN_PLACE, results[n], 7, MPI_INT, MPI_SUM);
    POST(Iscan, 8, 8, out, results[n], 2, MPI_INT, MPI_SUM);
    POST(Iexscan, 8, rank ? 8 : NONE, out, results[n], 2, MPI_INT, MPI_SUM);
    POST(Iallgather, 8, 24, MPI_IN_PLACE, IGNORED, results[n], 2, MPI_INT);
    POST(Iallgatherv, own, 24, MPI_IN_PLACE, IGNORED, results[n], counts, places, MPI_INT);
    POST(Ialltoall, 24, 24, out, 2, MPI_INT, results[n], 2, MPI_INT);
    POST(Ialltoallv, 24, 3 * own, out, counts, places, MPI_INT, results[n], same, places, MPI_INT);
    POST(Ialltoallw, 17, (3L * counts[rank]) << rank, out, counts, places, types, results[n], same,
         places, mine);
    POST(Ireduce_scatter, 24, own, out, results[n], counts, MPI_INT, MPI_SUM);
    POST(Ireduce_scatter_block, 24, 8, out, results[n], 2, MPI_INT, MPI_SUM);
    MPI_Ibarrier(WORLD, &requests[n++]);
    MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);

    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, (int[]){2, 2, 2}, places,
                  MPI_INT, WORLD);
    moved("Alltoallv", 24, 24);
#if MPI_VERSION >= 4
    MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, (MPI_Count[]){1, 2, 3}, (MPI_Aint[]){0, 9, 18},
                     MPI_INT, WORLD);
    moved("Allgatherv", own, 24);
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Allreduce_init(out, in, 9, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
    for (int i = 0; i < 2; i++) {
        MPI_Start(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        moved("Start", 36, 36);
    }
    MPI_Request_free(requests);
#endif
}

static void among_neighbours(void)
{
    MPI_Comm line, star;
    const long present = rank == 1 ? 2 : 1;
    MPI_Cart_create(WORLD, 1, (int[]){RANKS}, (int[]){0}, 0, &line);
    MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line);
    moved("Neighbor_allgather", 8, 8 * present);
    MPI_Neighbor_alltoallv(out, (int[]){1, 2}, places, MPI_INT, in, (int[]){2, 1}, places, MPI_INT,
                           line);
    moved("Neighbor_alltoallv", (long[]){8, 12, 4}[rank], (long[]){4, 12, 8}[rank]);
    MPI_Comm_free(&line);

    MPI_Dist_graph_create_adjacent(WORLD, rank ? 1 : 0, (int[]){0}, counts, rank ? 0 : 2,
                                   (int[]){1, 2}, counts, MPI_INFO_NULL, 0, &star);
    MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, star);
    moved("Neighbor_alltoall", rank ? NONE : 24, rank ? 12 : NONE);
    MPI_Comm_free(&star);
}

void collectives(void)
{
    rooted();
    among_all();
    among_neighbours();

    MPI_Comm pair; /* ranks 0 and 2 */
    MPI_Comm_split(WORLD, rank % 2, -rank, &pair);
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, pair);
    moved("Allreduce", 4, 4);
    MPI_Comm_free(&pair);
}

static void one_sided(void)
{
    MPI_Win window;
    MPI_Request request;
    void *base;
    MPI_Win_allocate(ROOM, 1, MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 3, MPI_INT, next, 0, 3, MPI_INT, window);
    MPI_Put(out, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
    moved("Put", 12, NONE);
    MPI_Get(in, 4, MPI_INT, next, 64, 4, MPI_INT, window);
    moved("Get", NONE, 16);
    MPI_Accumulate(out, 5, MPI_INT, next, 128, 5, MPI_INT, MPI_SUM, window);
    moved("Accumulate", 20, NONE);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    MPI_Win_lock_all(0, window);
    MPI_Rget_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, rank, 0, 2, MPI_INT, MPI_SUM, window,
                        &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    moved("Rget_accumulate", 8, 8);
    MPI_Get_accumulate(out, 2, MPI_INT, in, 2, MPI_INT, rank, 0, 2, MPI_INT, MPI_NO_OP, window);
    moved("Get_accumulate", NONE, 8);
    MPI_Fetch_and_op(out, in + 64, MPI_INT, rank, 64, MPI_SUM, window);
    moved("Fetch_and_op", 4, 4);
    MPI_Compare_and_swap(out, out + 8, in + 128, MPI_INT, rank, 128, window);
    moved("Compare_and_swap", 8, 4);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

void windows_and_files(void)
{
    one_sided();
    MPI_File file;
    MPI_Request request;
    char name[] = {'f', (char)('0' + rank), 0};
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    MPI_File_write(file, out, 25, MPI_INT, MPI_STATUS_IGNORE);
    moved("File_write", 100, NONE);
    MPI_File_write_at_all(file, 100, out, 5, MPI_INT, MPI_STATUS_IGNORE);
    moved("File_write_at_all", 20, NONE);
    MPI_File_read_at(file, 90, in, 1000, MPI_BYTE, MPI_STATUS_IGNORE);
    moved("File_read_at", NONE, 30);
    MPI_File_iread_at(file, 0, in, 11, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    moved("File_iread_at", NONE, 44);
    MPI_File_read_at_all_begin(file, 0, in, 12, MPI_INT);
    MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
    moved("File_read_at_all_end", NONE, 48);
    MPI_File_close(&file);
}
