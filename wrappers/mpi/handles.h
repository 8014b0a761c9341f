/* The sizes of datatypes, and who is in a communicator. The library is asked once, and only about a
 * handle that a call has just accepted. */
#pragma once

#include "wrappers/mpi/ledger.h"

#define UNKNOWN_BYTES UINT64_MAX
/* In the ledger's `types`, beside the size + 1. Each use of such a type marks its site. */
#define TYPE_HAS_GAPS (UINT64_C(1) << 63)

/* Who takes part in a collective call, as in struct record_mpi_site. */
struct team {
    uint32_t size, id;
};

struct neighbours {
    int in, out;
    uint64_t absent; /* a bit for each that lies beyond the edge of a grid */
};

struct comm {
    struct map peers; /* by the ranks that calls name */
    int rank, size;
    int others; /* how many ranks calls can name: those of the remote group, if it has one */
    bool is_inter, is_world, has_groups, has_team, has_neighbours;
    struct team team;
    struct neighbours neighbours;
    mpi_handle handle;
    /* Local and remote. They outlive the handle, for receives from any source that are pending. */
    mpi_handle groups[2];
    uint32_t pending;
    struct comm *next, **link;
};

uint64_t type_size_slowly(const struct mpi_call *call, mpi_handle type);
struct comm *comm_slowly(const struct mpi_call *call, mpi_handle handle);
struct peer *comm_peer_slowly(struct comm *comm, int rank);
void comm_find_team(struct comm *comm);

/* Or UNKNOWN_BYTES. With a count of 0 the type need not be valid. */
ALWAYS_INLINE uint64_t bytes_of(const struct mpi_call *call, int64_t count, uintptr_t type_word)
{
    if (unlikely(count <= 0))
        return 0;
    const mpi_handle type = mpi_handle_of(type_word);
    uint64_t size = map_get(&ledger->types, type) - 1;
    if (unlikely(size & TYPE_HAS_GAPS) && (size = type_size_slowly(call, type)) == UNKNOWN_BYTES)
        return size;
    return (uint64_t)count * size;
}

ALWAYS_INLINE int64_t count_of(const struct mpi_call *call, uint32_t at)
{
    return call->shape & SHAPE_IS_LARGE ? (int64_t)call->words[at] : (int)call->words[at];
}

/* Of the count at that place, and the datatype after it. */
ALWAYS_INLINE uint64_t bytes_at(const struct mpi_call *call, uint32_t at)
{
    return bytes_of(call, count_of(call, at), call->words[at + 1]);
}

/* Null if it cannot be known. */
ALWAYS_INLINE struct comm *comm_at(const struct mpi_call *call, uint32_t at)
{
    const mpi_handle handle = mpi_handle_of(call->words[at]);
    struct comm *const comm = (struct comm *)map_get(&ledger->comms, handle);
    return likely(comm) ? comm : comm_slowly(call, handle);
}

/* Likewise. It takes a null `comm` too. */
ALWAYS_INLINE struct peer *comm_peer(struct comm *comm, int rank)
{
    if (unlikely(!comm))
        return NULL;
    struct peer *const peer = (struct peer *)map_get(&comm->peers, (uint32_t)rank);
    return likely(peer) ? peer : comm_peer_slowly(comm, rank);
}

ALWAYS_INLINE struct team comm_team(struct comm *comm)
{
    if (unlikely(!comm->has_team))
        comm_find_team(comm);
    return comm->team;
}

ALWAYS_INLINE void call_among(struct mpi_call *call, struct team team)
{
    if (likely(team.size))
        call->site = mpi_site_among(call->site, team.size, team.id);
}

/* Of one that has a topology. Null if they cannot be known. */
const struct neighbours *comm_neighbours(const struct mpi_call *call, struct comm *comm);

/* Before a handle is freed, since another thread may get it at once. */
void type_forget(mpi_handle type);
void comm_forget(mpi_handle handle);

/* Before MPI or a session ends: gives back the groups, which a session would wait for. */
void handles_forget(void);
