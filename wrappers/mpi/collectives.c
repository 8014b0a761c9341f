/* What a rank puts into a collective call, and what it gets out. MPI_IN_PLACE changes neither. An
 * argument that the standard ignores on this rank is never looked at. */
#include "wrappers/mpi/steps.h"

/* The ranks that a buffer has a block for. */
struct blocks {
    int count;
    uint64_t absent;
};

static bool is_absent(struct blocks blocks, int i)
{
    return i < 64 && blocks.absent >> i & 1;
}

static int64_t count_in(const struct mpi_call *call, uint32_t at, int i)
{
    return call->shape & SHAPE_IS_LARGE ? ((const int64_t *)call->words[at])[i]
                                        : ((const int *)call->words[at])[i];
}

/* For each block, the count at that place of the datatype after it. */
static struct leg equal_blocks(const struct mpi_call *call, uint32_t at, struct blocks blocks)
{
    const int present = blocks.count - (blocks.absent ? __builtin_popcountll(blocks.absent) : 0);
    return given(bytes_of(call, present * count_of(call, at), call->words[at + 1]));
}

static int64_t sum_of_counts(const struct mpi_call *call, uint32_t at, struct blocks blocks)
{
    int64_t sum = 0;
    for (int i = 0; i < blocks.count; i++)
        sum += is_absent(blocks, i) ? 0 : count_in(call, at, i);
    return sum;
}

/* Counts at that place, then displacements, then the datatype. */
static struct leg varied_blocks(const struct mpi_call *call, uint32_t at, struct blocks blocks)
{
    return given(bytes_of(call, sum_of_counts(call, at, blocks), call->words[at + 2]));
}

/* Likewise, with a datatype for each. */
static struct leg typed_blocks(const struct mpi_call *call, uint32_t at, struct blocks blocks)
{
    uint64_t sum = 0;
    for (int i = 0; i < blocks.count; i++) {
        const int64_t count = is_absent(blocks, i) ? 0 : count_in(call, at, i);
        const uint64_t bytes =
            count ? bytes_of(call, count, mpi_handle_at((const void *)call->words[at + 2], i)) : 0;
        if (bytes == UNKNOWN_BYTES)
            return given(bytes);
        sum += bytes;
    }
    return given(sum);
}

static struct leg own_varied_block(const struct mpi_call *call, uint32_t at, int rank)
{
    return given(bytes_of(call, count_in(call, at, rank), call->words[at + 2]));
}

ALWAYS_INLINE struct leg one_block(const struct mpi_call *call, uint32_t at)
{
    return given(bytes_at(call, at));
}

/* In an inter-communicator the root is no leaf, and the rest of its group is neither. */
struct role {
    bool is_root, is_leaf;
};

ALWAYS_INLINE struct role role_in(const struct comm *comm, uintptr_t root_word)
{
    const int root = (int)root_word;
    return unlikely(comm->is_inter) ? (struct role){root == mpi.is.root, root >= 0}
                                    : (struct role){root == comm->rank, true};
}

/* A gather's arguments, or with the buffers exchanged a scatter's. Each is the place of a count. */
static void rooted(const struct mpi_call *call, const struct comm *comm, uint32_t root_index,
                   bool is_varied, uint32_t one_at, struct leg *one, uint32_t all_at,
                   struct leg *all)
{
    const struct role role = role_in(comm, call->words[root_index]);
    const struct blocks blocks = {.count = comm->others};
    if (role.is_root)
        *all = is_varied ? varied_blocks(call, all_at, blocks) : equal_blocks(call, all_at, blocks);
    if (role.is_root && role.is_leaf && call->words[one_at - 1] == mpi.is.in_place)
        *one = is_varied ? own_varied_block(call, all_at, comm->rank) : one_block(call, all_at);
    else if (role.is_leaf)
        *one = one_block(call, one_at);
}

/* Those in which all ranks, or all neighbours, have the same part. */
static void symmetric(const struct mpi_call *call, const struct comm *comm, struct blocks to,
                      struct blocks from, struct transfer *moved)
{
    const enum mpi_step step = shape_step(call->shape);
    const bool in_place = step < STEP_NEAR_GATHER && call->words[0] == mpi.is.in_place;
    switch (step) {
    case STEP_ALLGATHER:
    case STEP_NEAR_GATHER:
        moved->in = equal_blocks(call, 4, from);
        moved->out = one_block(call, in_place ? 4 : 1);
        break;
    case STEP_ALLGATHERV:
    case STEP_NEAR_GATHERV:
        moved->in = varied_blocks(call, 4, from);
        moved->out = in_place ? own_varied_block(call, 4, comm->rank) : one_block(call, 1);
        break;
    case STEP_ALLTOALL:
    case STEP_NEAR_ALLTOALL:
        moved->in = equal_blocks(call, 4, from);
        moved->out = in_place ? moved->in : equal_blocks(call, 1, to);
        break;
    case STEP_ALLTOALLV:
    case STEP_NEAR_ALLTOALLV:
        moved->in = varied_blocks(call, 5, from);
        moved->out = in_place ? moved->in : varied_blocks(call, 1, to);
        break;
    default:
        moved->in = typed_blocks(call, 5, from);
        moved->out = in_place ? moved->in : typed_blocks(call, 1, to);
    }
}

static void among_neighbours(const struct mpi_call *call, struct comm *comm, struct transfer *moved)
{
    const struct neighbours *const near = comm_neighbours(call, comm);
    if (!near) {
        moved->in = given(UNKNOWN_BYTES);
        return;
    }
    const int absent = __builtin_popcountll(near->absent);
    if (near->in == absent && near->out == absent)
        return;
    symmetric(call, comm, (struct blocks){near->out, near->absent},
              (struct blocks){near->in, near->absent}, moved);
    if (near->out == absent)
        moved->out = (struct leg){0};
    if (near->in == absent)
        moved->in = (struct leg){0};
}

ALWAYS_INLINE void find_moved(const struct mpi_call *call, struct comm *comm,
                              struct transfer *moved)
{
    const enum mpi_step step = shape_step(call->shape);
    struct role role;
    switch (step) {
    case STEP_AMONG:
        break;
    case STEP_ALLREDUCE:
    case STEP_EXSCAN:
        moved->out = one_block(call, 2);
        if (step == STEP_ALLREDUCE || comm->rank)
            moved->in = moved->out;
        break;
    case STEP_BCAST:
        role = role_in(comm, call->words[3]);
        if (role.is_root || role.is_leaf)
            *(role.is_root ? &moved->out : &moved->in) = one_block(call, 1);
        break;
    case STEP_REDUCE:
        role = role_in(comm, call->words[5]);
        if (role.is_leaf)
            moved->out = one_block(call, 2);
        if (role.is_root)
            moved->in = one_block(call, 2);
        break;
    case STEP_GATHER:
    case STEP_GATHERV:
        rooted(call, comm, 6 + (step == STEP_GATHERV), step == STEP_GATHERV, 1, &moved->out, 4,
               &moved->in);
        break;
    case STEP_SCATTER:
        rooted(call, comm, 6, false, 4, &moved->in, 1, &moved->out);
        break;
    case STEP_SCATTERV:
        rooted(call, comm, 7, true, 5, &moved->in, 1, &moved->out);
        break;
    case STEP_REDUCE_SCATTER:
        moved->out = given(bytes_of(
            call, sum_of_counts(call, 2, (struct blocks){.count = comm->size}), call->words[3]));
        moved->in = given(bytes_of(call, count_in(call, 2, comm->rank), call->words[3]));
        break;
    case STEP_REDUCE_BLOCKS:
        moved->out = equal_blocks(call, 2, (struct blocks){.count = comm->size});
        moved->in = one_block(call, 2);
        break;
    case STEP_NEAR_GATHER ... STEP_NEAR_ALLTOALLW:
        among_neighbours(call, comm, moved);
        break;
    default:
        symmetric(call, comm, (struct blocks){.count = comm->others},
                  (struct blocks){.count = comm->others}, moved);
    }
}

void bulk_transfer_made(struct mpi_call *call, const struct transfer *transfer)
{
    if (unlikely(transfer->out.bytes == UNKNOWN_BYTES || transfer->in.bytes == UNKNOWN_BYTES))
        mpi_site_lacks_bytes(call->site, LOST_ANSWER);
    else
        transfer_made(call, transfer, false);
}

void collective_made(struct mpi_call *call)
{
    const bool is_persistent = call->shape & SHAPE_PERSISTS;
    struct comm *const comm = comm_at(call, shape_at(call->shape) - is_persistent);
    if (unlikely(!comm)) {
        mpi_site_lacks_bytes(call->site, LOST_ANSWER);
        return;
    }
    call_among(call, comm_team(comm));
    struct transfer moved = {0};
    find_moved(call, comm, &moved);
    bulk_transfer_made(call, &moved);
}

void empty_request_made(struct mpi_call *call)
{
    struct comm *const comm =
        shape_step(call->shape) == STEP_REQUEST_AMONG ? comm_at(call, 0) : NULL;
    if (comm)
        call_among(call, comm_team(comm));
    if (!ledger->sole_user)
        transfer_file(call, &(struct transfer){0}, (const void *)call->words[shape_at(call->shape)],
                      false);
}
