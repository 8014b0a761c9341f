/* The commonest calls, with one look-up for all their arguments. Whatever is unusual goes the
 * general way, mpi_traffic_finish(). */
#include "wrappers/mpi/repeats.h"
#include "wrappers/mpi/steps.h"

/* For a route to no process in particular. No library has such a rank. */
enum { ANY_RANK = INT32_MIN };
static struct peer anybody;

/* With a count of 0 the datatype need not be valid. */
static NOINLINE struct route *find_route(const struct mpi_call *call, struct route *route,
                                         uint32_t count_at, int rank, uint32_t comm_index)
{
    if ((rank < 0 && rank != ANY_RANK) || (int)call->words[count_at] <= 0)
        return NULL;
    struct route found = {.comm_handle = mpi_handle_of(call->words[comm_index]),
                          .type = mpi_handle_of(call->words[count_at + 1]),
                          .stamp = ledger->era | (uint32_t)rank};
    found.type_size = bytes_of(call, 1, found.type);
    if (map_get(&ledger->types, found.type) & TYPE_HAS_GAPS)
        return NULL;
    found.comm = comm_at(call, comm_index);
    found.peer = rank == ANY_RANK ? &anybody : comm_peer(found.comm, rank);
    if (found.type_size == UNKNOWN_BYTES || !found.comm || !found.peer)
        return NULL;
    *route = found;
    return route;
}

/* Null, or valid until the ledger is next let go of. */
ALWAYS_INLINE const struct route *route_of(const struct mpi_call *call, uint32_t count_at, int rank,
                                           uint32_t comm_index)
{
    const mpi_handle comm = mpi_handle_of(call->words[comm_index]);
    const mpi_handle type = mpi_handle_of(call->words[count_at + 1]);
    const uint32_t hash = ((uint32_t)(comm + type) + (uint32_t)rank) * 0x9e3779b1U >> 26;
    struct route *const route = &ledger->routes[hash % COUNT_OF(ledger->routes)];
    return likely(route->stamp == (ledger->era | (uint32_t)rank) && route->type == type &&
                  route->comm_handle == comm)
               ? route
               : find_route(call, route, count_at, rank, comm_index);
}

/* Holds the ledger, or else has finished the call. */
ALWAYS_INLINE const struct route *begin(struct mpi_call *call, uint32_t count_at, int rank,
                                        uint32_t comm_index)
{
    if (likely(ledger_hold())) {
        const struct route *const route = route_of(call, count_at, rank, comm_index);
        if (likely(route))
            return route;
        ledger_release();
    }
    mpi_traffic_finish(call, 0);
    return NULL;
}

ALWAYS_INLINE uint64_t bytes_by(const struct route *route, uintptr_t count_word)
{
    return (uint32_t)count_word * route->type_size;
}

void mpi_finish_send(struct mpi_call *call)
{
    const struct route *const route = begin(call, 1, (int)call->words[3], 5);
    if (unlikely(!route))
        return;
    call->bytes = bytes_by(route, call->words[1]);
    call->awaited = route->peer->rank;
    peer_count_sent(route->peer, call->bytes);
    repeat_expect(call, route, (uint32_t)call->words[1]);
    ledger_release();
    mpi_site_sent(call->site, call->bytes);
}

void mpi_finish_isend(struct mpi_call *call)
{
    const struct route *const route = begin(call, 1, (int)call->words[3], 5);
    if (unlikely(!route))
        return;
    const struct leg out = {bytes_by(route, call->words[1]), route->peer, MOVES_AS_GIVEN};
    call->bytes = out.bytes;
    peer_count_sent(out.peer, out.bytes);
    transfer_file(call, &(struct transfer){.out = out}, (const void *)call->words[6], false);
    ledger_release();
    mpi_site_sent(call->site, call->bytes);
}

void mpi_finish_recv(struct mpi_call *call)
{
    const int *const status = (const int *)call->words[6];
    const struct route *const route = begin(call, 1, message_source(call->words[3], status), 5);
    if (unlikely(!route))
        return;
    call->bytes = mpi_status_bytes(status);
    call->awaited = route->peer->rank;
    peer_count_received(route->peer, call->bytes);
    repeat_expect(call, route, call->bytes);
    ledger_release();
    mpi_site_received(call->site, call->bytes);
}

void mpi_finish_irecv(struct mpi_call *call)
{
    const int rank = (int)call->words[3];
    const struct route *const route =
        begin(call, 1, rank == mpi.is.any_source ? ANY_RANK : rank, 5);
    if (unlikely(!route))
        return;
    const bool is_any = route->peer == &anybody;
    const struct transfer transfer = {
        .in = {bytes_by(route, call->words[1]), is_any ? NULL : route->peer, MOVES_MESSAGE},
        .any_of = is_any ? route->comm : NULL};
    transfer_file(call, &transfer, (const void *)call->words[6], false);
    ledger_release();
}

void mpi_finish_sendrecv(struct mpi_call *call)
{
    if (unlikely(call->shape & SHAPE_POSTS)) {
        mpi_traffic_finish(call, 0);
        return;
    }
    const int *const status = (const int *)call->words[11];
    const struct route *route = begin(call, 6, message_source(call->words[8], status), 10);
    if (unlikely(!route))
        return;
    struct peer *const source = route->peer;
    if (unlikely(!(route = route_of(call, 1, (int)call->words[3], 10)))) {
        messages_exchanged(call, false);
        ledger_release();
        return;
    }
    const uint64_t sent = bytes_by(route, call->words[1]), received = mpi_status_bytes(status);
    peer_count_sent(route->peer, sent);
    peer_count_received(source, received);
    ledger_release();
    call->bytes = sent > received ? sent : received;
    call->awaited = source->rank;
    mpi_site_sent(call->site, sent);
    mpi_site_received(call->site, received);
}

void mpi_finish_allreduce(struct mpi_call *call)
{
    if (unlikely(call->shape & SHAPE_POSTS)) {
        mpi_traffic_finish(call, 0);
        return;
    }
    const struct route *const route = begin(call, 2, ANY_RANK, 5);
    if (unlikely(!route))
        return;
    call->bytes = bytes_by(route, call->words[2]);
    const struct team team = comm_team(route->comm);
    ledger_release();
    call_among(call, team);
    mpi_site_sent(call->site, call->bytes);
    mpi_site_received(call->site, call->bytes);
}
