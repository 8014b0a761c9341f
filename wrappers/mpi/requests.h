/* What a call moves, counted at once or kept under its request until that is started or ends. */
#pragma once

#include "wrappers/mpi/handles.h"
#include "wrappers/mpi/polls.h"

enum direction {
    MOVES_NOTHING,
    MOVES_AS_GIVEN, /* `bytes` */
    MOVES_MESSAGE,  /* what the status says; `bytes` is the room for it */
    MOVES_FROM_FILE,
};

struct leg {
    uint64_t bytes;
    struct peer *peer; /* null unless it is a message whose peer is known */
    enum direction moves;
};

struct transfer {
    struct leg out, in;
    struct comm *any_of; /* for a receive from any source */
};

struct request {
    struct transfer transfer;
    struct mpi_site *site; /* that has posted or started it */
    uint64_t filed_at;     /* on mpi_clock */
    /* With the same handle, which the library has given out again before the thread that completed
     * this one could say so. Or the next spare one. */
    struct request *older;
    bool is_persistent, is_active;
};

/* Counts it, or files it under the call's request. A blocking receive reads the call's status. */
void transfer_made(struct mpi_call *call, const struct transfer *transfer, bool is_truncated);

/* The steps of waits and tests, and of the other calls that take requests. */
void requests_save(struct mpi_call *call, int count, const void *handles, bool needs_statuses);
void requests_started(struct mpi_call *call, int count, const void *handles);
void requests_completed(struct mpi_call *call, int error);
void requests_forget(const struct mpi_call *call, mpi_handle handle);
void requests_abandon(void);
void requests_give_room(struct mpi_call *call);

#define LOST_ERROR "an MPI call has failed"

bool requests_add_spares(void);
void request_file_slowly(struct map_slot *slot, mpi_handle handle, struct request *request);

/* A spare one is not active. */
ALWAYS_INLINE void request_set_active(struct request *request, bool is_active)
{
    if (unlikely((request->transfer.out.bytes | request->transfer.in.bytes) >= MPI_LARGE_REQUEST))
        __atomic_store_n(&mpi_large_requests, mpi_large_requests + is_active - request->is_active,
                         __ATOMIC_RELAXED);
    request->is_active = is_active;
}

ALWAYS_INLINE void request_file(mpi_handle handle, struct request *request)
{
    struct map *const map = &ledger->requests;
    struct map_slot *const slot = map_slot(map, handle);
    request->filed_at = mpi_clock_advance();
    request->older = (struct request *)slot->value;
    if (likely(!request->older && map_has_room(map)))
        map_fill(map, slot, handle, (uintptr_t)request);
    else
        request_file_slowly(slot, handle, request);
}

ALWAYS_INLINE void transfer_file(const struct mpi_call *call, const struct transfer *transfer,
                                 const void *handle, bool is_persistent)
{
    if (unlikely(!ledger->spare_requests) && !requests_add_spares()) {
        ledger_lose(call->site, LOST_MEMORY);
        return;
    }
    struct request *const request = ledger->spare_requests;
    ledger->spare_requests = request->older;
    request->transfer = *transfer;
    request->site = call->site;
    request->is_persistent = is_persistent;
    request_set_active(request, !is_persistent);
    if (transfer->any_of)
        transfer->any_of->pending++;
    request_file(mpi_handle_at(handle, 0), request);
}
