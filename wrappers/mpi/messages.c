/* The arguments of point-to-point calls. */
#include "wrappers/mpi/steps.h"

/* One that moves nothing, if its peer is MPI_PROC_NULL or cannot be known. */
ALWAYS_INLINE struct leg leg_with(const struct mpi_call *call, struct peer *peer, uint64_t bytes,
                                  enum direction moves)
{
    if (likely(peer && bytes != UNKNOWN_BYTES))
        return (struct leg){bytes, peer, moves};
    ledger_lose(call->site, LOST_ANSWER);
    return (struct leg){0};
}

ALWAYS_INLINE struct leg sending(const struct mpi_call *call, uint32_t comm_index)
{
    const int rank = (int)call->words[3];
    if (unlikely(rank == mpi.is.proc_null))
        return (struct leg){0};
    struct peer *const peer = comm_peer(comm_at(call, comm_index), rank);
    return leg_with(call, peer, bytes_at(call, 1), MOVES_AS_GIVEN);
}

ALWAYS_INLINE void add_receiving(struct transfer *transfer, const struct mpi_call *call,
                                 uint32_t count_at, uint32_t source_at, uint32_t comm_index)
{
    const int rank = (int)call->words[source_at];
    if (unlikely(rank == mpi.is.proc_null))
        return;
    const uint64_t room = bytes_at(call, count_at);
    struct comm *const comm = comm_at(call, comm_index);
    if (rank == mpi.is.any_source && likely(comm && room != UNKNOWN_BYTES)) {
        transfer->in = (struct leg){.bytes = room, .moves = MOVES_MESSAGE};
        transfer->any_of = comm;
    } else {
        transfer->in = leg_with(call, comm_peer(comm, rank), room, MOVES_MESSAGE);
    }
}

void message_sent(struct mpi_call *call)
{
    transfer_made(call, &(struct transfer){.out = sending(call, 5)}, false);
}

void message_received(struct mpi_call *call, bool is_truncated)
{
    struct transfer transfer = {0};
    add_receiving(&transfer, call, 1, 3, 5);
    transfer_made(call, &transfer, is_truncated);
}

void messages_exchanged(struct mpi_call *call, bool is_truncated)
{
    const uint32_t comm_index = shape_at(call->shape);
    struct transfer transfer = {.out = sending(call, comm_index)};
    add_receiving(&transfer, call, shape_step(call->shape) == STEP_SENDRECV ? 6 : 1, comm_index - 2,
                  comm_index);
    if (unlikely((call->shape & SHAPE_POSTS) && !mpi.is.has_exchange_status && transfer.in.moves)) {
        ledger_lose(call->site, "this MPI library does not tell what MPI_Isendrecv has received");
        transfer = (struct transfer){.out = transfer.out};
    }
    transfer_made(call, &transfer, is_truncated);
}

void message_matched_received(struct mpi_call *call, bool is_truncated)
{
    struct transfer transfer = {0};
    if (call->space[0] != mpi.is.no_message)
        transfer.in =
            leg_with(call, (struct peer *)call->space[1], bytes_at(call, 1), MOVES_MESSAGE);
    transfer_made(call, &transfer, is_truncated);
}

/* Both sides must give the same size in all. */
void message_partitioned(struct mpi_call *call)
{
    const int rank = (int)call->words[4];
    struct transfer transfer = {0};
    if (rank != mpi.is.proc_null) {
        const int64_t count = (int)call->words[1] * (int64_t)call->words[2];
        struct peer *const peer = comm_peer(comm_at(call, 6), rank);
        *(shape_step(call->shape) == STEP_PSEND ? &transfer.out : &transfer.in) =
            leg_with(call, peer, bytes_of(call, count, call->words[3]), MOVES_AS_GIVEN);
    }
    transfer_made(call, &transfer, false);
}

void message_probed(struct mpi_call *call)
{
    if ((int)call->words[0] == mpi.is.proc_null)
        return;
    const int *const status = call_result(call);
    struct peer *const peer = comm_peer(comm_at(call, 2), status[mpi.is.source_at]);
    if (peer)
        call->awaited = peer->rank;
    if (peer && shape_step(call->shape) == STEP_MPROBE)
        map_put(&ledger->messages, mpi_handle_at((void *)call->words[shape_at(call->shape)], 0),
                (uintptr_t)peer);
}
