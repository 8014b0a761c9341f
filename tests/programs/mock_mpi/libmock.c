/* Each call refuses arguments other than the program's, so none may get lost on its way. */
#include <string.h>

#include "tests/programs/mock_mpi/mock.h"

#define CALL(name, ...)                                                                            \
    int MPI_##name(__VA_ARGS__) __attribute__((alias("PMPI_" #name)));                             \
    int PMPI_##name(__VA_ARGS__)
/* What perfrt must find, and has no reason to ask here. */
#define UNASKED(name)                                                                              \
    int PMPI_##name(void)                                                                          \
    {                                                                                              \
        __builtin_trap();                                                                          \
    }
#define ANSWER(name, value, ...)                                                                   \
    int PMPI_##name(__VA_ARGS__)                                                                   \
    {                                                                                              \
        *answer = (value);                                                                         \
        return 0;                                                                                  \
    }
#define IGNORED __attribute__((unused))

int mock_thread_level;
void (*mock_after_completion)(void);

static int has_begun, has_ended;
const int MPIR_Dup_fn; /* by which MPICH is known */

static int size_of(int type)
{
    return type >> 8 & 0xff;
}

ANSWER(Initialized, has_begun, int *answer)
ANSWER(Finalized, has_ended, int *answer)
ANSWER(Query_thread, mock_thread_level, int *answer)
ANSWER(Error_class, error, int error, int *answer)
ANSWER(Type_size_x, size_of(type), int type, int64_t *answer)
ANSWER(Type_get_extent_x, size_of(type), int type, IGNORED int64_t *start, int64_t *answer)
ANSWER(Comm_rank, 0, IGNORED int comm, int *answer)
ANSWER(Comm_size, 1, IGNORED int comm, int *answer)
ANSWER(Comm_test_inter, 0, IGNORED int comm, int *answer)
ANSWER(Comm_group, comm, int comm, int *answer)
ANSWER(Group_free, 0, int *answer)
ANSWER(Group_translate_ranks, *ranks, IGNORED int group, IGNORED int count, const int *ranks,
       IGNORED int other, int *answer)
UNASKED(Comm_remote_size)
UNASKED(Comm_remote_group)
UNASKED(Request_free)
UNASKED(Test)
UNASKED(Grequest_complete)
UNASKED(Topo_test)
UNASKED(Cartdim_get)
UNASKED(Cart_shift)
UNASKED(Graph_neighbors_count)
UNASKED(Dist_graph_neighbors_count)

int PMPI_Status_set_elements_x(struct status *status, int type, int64_t count)
{
    status->low_bytes = (int)(count * size_of(type));
    status->high_bytes_and_cancelled = (int)(count * size_of(type) >> 32) * 2;
    return 0;
}

int PMPI_Status_set_cancelled(struct status *status, int is_cancelled)
{
    status->high_bytes_and_cancelled |= is_cancelled;
    return 0;
}

CALL(Init, int *argc, char ***argv)
{
    has_begun = 1;
    return (*argv)[*argc] != NULL;
}

CALL(Finalize, void)
{
    has_ended = 1;
    return 0;
}

CALL(Barrier, int comm)
{
    return comm != WORLD;
}

CALL(Iprobe, int source, int tag, int comm, int *found, struct status *status)
{
    *found = 0;
    return source || tag != ANY_TAG || comm != WORLD || !status;
}

CALL(Sendrecv, const void *from, int count, int type, int to, int tag, void *into, int room,
     int room_type, int source, int wanted, int comm, struct status *status)
{
    const int bytes = count * size_of(type);
    if (type != INT || to || tag != SEND_TAG || room < bytes || room_type != BYTE || source ||
        wanted != ANY_TAG || comm != WORLD)
        return 1;
    memcpy(into, from, bytes);
    *status = (struct status){.low_bytes = bytes, .tag = tag};
    return 0;
}

/* There is one handle, and so one request at a time. */
enum { REQUEST = 0x6c000005, NO_REQUEST = 0x2c000000 };
static int arriving_bytes;

static int give_request(int *request)
{
    *request = REQUEST;
    arriving_bytes = 0;
    return 0;
}

CALL(Isend, const void *from, int count, int type, IGNORED int to, int tag, int comm, int *request)
{
    return !from || !count || type != INT || tag != SEND_TAG || comm != WORLD ||
           give_request(request);
}

CALL(Irecv, void *into, int room, int type, int source, int tag, int comm, int *request)
{
    *request = REQUEST;
    arriving_bytes = RECEIVED_BYTES;
    return !into || room < RECEIVED_BYTES || type != BYTE || source || tag != SEND_TAG ||
           comm != WORLD;
}

CALL(Comm_idup, int comm, int *copy, int *request)
{
    return (*copy = comm) != WORLD || give_request(request);
}

CALL(Comm_idup_with_info, int comm, int info, int *copy, int *request)
{
    return (*copy = comm) != WORLD || info || give_request(request);
}

CALL(Buffer_iflush, int *request)
{
    return give_request(request);
}

CALL(Comm_iflush_buffer, int comm, int *request)
{
    return comm != WORLD || give_request(request);
}

CALL(Session_iflush_buffer, int session, int *request)
{
    return session || give_request(request);
}

CALL(Grequest_start, void *query, void *release, void *cancel, void *state, int *request)
{
    return query || release || cancel || state || give_request(request);
}

CALL(Wait, int *request, struct status *status)
{
    if (*request != REQUEST)
        return 1;
    *request = NO_REQUEST;
    *status = (struct status){.low_bytes = arriving_bytes, .tag = SEND_TAG};
    if (mock_after_completion)
        mock_after_completion();
    return 0;
}
