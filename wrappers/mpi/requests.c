#include "wrappers/mpi/requests.h"

#include "base/system/memory.h"
#include "wrappers/mpi/waitall.h"

/* What the requests that a call has completed had moved, and with whom. */
struct completion {
    uint64_t sent, received;
    const struct peer *source, *destination; /* the last of each */
    bool has_sources, has_destinations;      /* more than one */
};

/* For the handles and statuses of a call that has too many for its stack. */
struct room {
    struct room *next;
    size_t size;
    uint64_t words[];
};

ALWAYS_INLINE bool awaits_status(const struct request *request)
{
    return request->is_active && request->transfer.in.moves > MOVES_AS_GIVEN;
}

COLD bool requests_add_spares(void)
{
    enum { AT_ONCE = 4096 / sizeof(struct request) };
    struct request *const batch = memory_take(AT_ONCE * sizeof *batch);
    for (size_t i = 0; batch && i + 1 < AT_ONCE; i++)
        batch[i].older = &batch[i + 1];
    return (ledger->spare_requests = batch) != NULL;
}

ALWAYS_INLINE void discard(struct request *request)
{
    if (unlikely(request->transfer.any_of))
        request->transfer.any_of->pending--;
    if (unlikely(request->is_active))
        request_set_active(request, false);
    request->older = ledger->spare_requests;
    ledger->spare_requests = request;
}

static NOINLINE void lose_receive(const struct request *request, const char *reason)
{
    if (request->transfer.in.moves == MOVES_MESSAGE)
        ledger_lose(request->site, reason);
    else
        mpi_site_lacks_bytes(request->site, reason);
}

/* Whatever has completed at once may share one handle, so only the latest of those is kept.
 * But one that hides an older request stays: its wait would otherwise take that one for its own. */
void request_file_slowly(struct map_slot *slot, mpi_handle handle, struct request *request)
{
    struct request *const earlier = request->older;
    if (unlikely(!earlier)) {
        if (!map_put(&ledger->requests, handle, (uintptr_t)request)) {
            ledger_lose(request->site, LOST_MEMORY);
            discard(request);
        }
        return;
    }
    slot->value = (uintptr_t)request;
    if (!ledger->sole_user && (awaits_status(earlier) || earlier->is_persistent || earlier->older))
        return;
    if (awaits_status(earlier))
        lose_receive(earlier, "a receive has ended unseen");
    request->older = earlier->older;
    discard(earlier);
}

/* The one that had the handle when the call began. */
ALWAYS_INLINE struct request *request_in(const struct map_slot *slot, const struct mpi_call *call)
{
    struct request *request = (struct request *)slot->value;
    while (request && unlikely(request->filed_at > call->began))
        request = request->older;
    return request;
}

ALWAYS_INLINE void unfile(struct map_slot *slot, const struct request *request)
{
    struct request *newer = (struct request *)slot->value;
    if (unlikely(newer != request)) {
        while (newer->older != request)
            newer = newer->older;
        newer->older = request->older;
    } else if (unlikely(request->older)) {
        slot->value = (uintptr_t)request->older;
    } else {
        map_vacate(&ledger->requests, slot);
    }
}

/* The two directions take their time side by side. */
ALWAYS_INLINE uint64_t larger(uint64_t out, uint64_t in)
{
    return out > in ? out : in;
}

/* Counts all that needs no status, and returns its bytes. */
ALWAYS_INLINE uint64_t count_given(const struct transfer *transfer, struct mpi_site *site)
{
    uint64_t bytes = 0;
    if (transfer->out.moves) {
        bytes = transfer->out.bytes;
        mpi_site_sent(site, bytes);
        if (transfer->out.peer)
            peer_count_sent(transfer->out.peer, bytes);
    }
    if (transfer->in.moves == MOVES_AS_GIVEN) {
        bytes = larger(bytes, transfer->in.bytes);
        mpi_site_received(site, transfer->in.bytes);
        if (transfer->in.peer)
            peer_count_received(transfer->in.peer, transfer->in.bytes);
    }
    return bytes;
}

/* Libraries differ in what the status of a truncated receive says. */
ALWAYS_INLINE struct leg count_arrival(const struct transfer *transfer, struct mpi_site *site,
                                       const int *status, bool is_truncated)
{
    struct leg in = transfer->in;
    const uint64_t told = mpi_status_bytes(status);
    if (likely(told <= in.bytes && !is_truncated))
        in.bytes = told;
    if (likely(in.moves == MOVES_MESSAGE)) {
        if (unlikely(mpi_status_is_cancelled(status)))
            return (struct leg){0};
        if (!in.peer && !(in.peer = comm_peer(transfer->any_of, status[mpi.is.source_at]))) {
            ledger_lose(site, "the MPI library has not told a message's source");
            return (struct leg){0};
        }
        peer_count_received(in.peer, in.bytes);
    }
    mpi_site_received(site, in.bytes);
    return in;
}

void transfer_made(struct mpi_call *call, const struct transfer *transfer, bool is_truncated)
{
    if (likely(!(call->shape & SHAPE_PERSISTS)))
        call->bytes = count_given(transfer, call->site);
    if (call->shape & SHAPE_POSTS) {
        const bool is_persistent = call->shape & SHAPE_PERSISTS;
        if (transfer->out.moves || transfer->in.moves || is_persistent || !ledger->sole_user)
            transfer_file(call, transfer, call_result(call), is_persistent);
        return;
    }
    const struct peer *awaited = transfer->out.peer;
    if (transfer->in.moves > MOVES_AS_GIVEN) {
        const struct leg in = count_arrival(transfer, call->site, call_result(call), is_truncated);
        call->bytes = larger(call->bytes, in.bytes);
        awaited = in.peer;
    }
    if (awaited)
        call->awaited = awaited->rank;
}

static COLD uint64_t *take_room(struct mpi_call *call, size_t words)
{
    if (!ledger->is_open || !ledger_hold())
        return NULL;
    struct room *room = ledger->spare_rooms;
    if (room)
        ledger->spare_rooms = room->next;
    ledger_release();
    size_t size = 4096;
    while (size < sizeof *room + words * sizeof *room->words)
        size *= 2;
    if (!room || room->size < size) {
        memory_give(room, room ? room->size : 0);
        if (!(room = memory_take(size)))
            return NULL;
        room->size = size;
    }
    call->room = room;
    return room->words;
}

void requests_give_room(struct mpi_call *call)
{
    call->room->next = ledger->spare_rooms;
    ledger->spare_rooms = call->room;
}

void requests_save(struct mpi_call *call, int count, const void *handles, bool needs_statuses)
{
    call->saved = NULL;
    if (unlikely(count <= 0 || !handles))
        return;
    uintptr_t *const statuses = &call->words[shape_at(call->shape) + 1];
    const size_t status_count = *statuses != mpi.is.status_ignore ? 0 : needs_statuses ? count : 0;
    const size_t words = count + status_count * (MPI_LARGEST_STATUS / sizeof(uint64_t));
    uint64_t *const space =
        likely(words <= COUNT_OF(call->space)) ? call->space : take_room(call, words);
    if (unlikely(!space))
        return;
    call->saved = memcpy(space, handles, (size_t)count * mpi.is.handle_size);
    if (status_count)
        *statuses = (uintptr_t)(space + count);
}

void requests_started(struct mpi_call *call, int count, const void *handles)
{
    for (int i = 0; i < count; i++) {
        const mpi_handle handle = mpi_handle_at(call->saved ? call->saved : handles, i);
        struct map_slot *const slot = map_slot(&ledger->requests, handle);
        struct request *const request = request_in(slot, call);
        if (unlikely(!request || !request->is_persistent)) {
            ledger_lose(call->site, "a request was started whose making was not seen");
            continue;
        }
        if (unlikely(awaits_status(request)))
            lose_receive(request, "a receive has ended unseen");
        request->site = call->site;
        request_set_active(request, true);
        call->bytes += count_given(&request->transfer, call->site);
        /* Open MPI replaces a send whose buffered message is still on its way. */
        if (unlikely(mpi_handle_at(handles, i) != handle)) {
            unfile(slot, request);
            request_file(mpi_handle_at(handles, i), request);
        }
    }
}

void requests_forget(const struct mpi_call *call, mpi_handle handle)
{
    struct map_slot *const slot = map_slot(&ledger->requests, handle);
    struct request *const request = request_in(slot, call);
    if (!request)
        return;
    if (awaits_status(request))
        lose_receive(request, "a receive was freed before it had ended");
    unfile(slot, request);
    discard(request);
}

void requests_abandon(void)
{
    for (size_t i = 0; i <= ledger->requests.mask; i++)
        for (const struct request *request = (struct request *)ledger->requests.slots[i].value;
             request; request = request->older)
            if (awaits_status(request))
                lose_receive(request, "a receive had not ended at MPI_Finalize");
}

ALWAYS_INLINE void note_peer(const struct peer **last, bool *has_several, const struct peer *peer)
{
    if (!peer)
        return;
    *has_several |= *last && *last != peer;
    *last = peer;
}

/* `error` is the class of this request's own. */
ALWAYS_INLINE void complete(const struct mpi_call *call, int index, const int *status, int error,
                            struct completion *done)
{
    struct map_slot *const slot = map_slot(&ledger->requests, mpi_handle_at(call->saved, index));
    struct request *const request = request_in(slot, call);
    if (!request || unlikely(!request->is_active))
        return;
    const bool has_arrival = awaits_status(request), stays = request->is_persistent;
    request_set_active(request, false);
    if (!stays)
        unfile(slot, request);
    struct leg in = request->transfer.in;
    if (has_arrival && unlikely(error && error != mpi.is.error_truncate))
        lose_receive(request, LOST_ERROR);
    else if (has_arrival)
        in = count_arrival(&request->transfer, request->site, status, error);
    done->sent += request->transfer.out.bytes;
    done->received += in.bytes;
    note_peer(&done->source, &done->has_sources, in.peer);
    note_peer(&done->destination, &done->has_destinations, request->transfer.out.peer);
    if (!stays)
        discard(request);
}

/* Each status says how its request has fared if the call's error is MPI_ERR_IN_STATUS. */
ALWAYS_INLINE void complete_several(const struct mpi_call *call, bool is_some, bool has_errors,
                                    struct completion *done)
{
    const int count = is_some ? *(const int *)call->words[2] : (int)call->words[0];
    const char *statuses = call_result(call);
    for (int i = 0; i < count; i++, statuses += mpi.is.status_size) {
        const int *const status = (const int *)statuses;
        const int index = is_some ? ((const int *)call->words[3])[i] : i;
        const int error = unlikely(has_errors) && status[mpi.is.error_at]
                              ? ledger_error_class(status[mpi.is.error_at])
                              : 0;
        if ((!error || error != mpi.is.error_pending) &&
            (!is_some || (unsigned)index < (unsigned)call->words[0]))
            complete(call, index, status, error, done);
    }
}

ALWAYS_INLINE void complete_by(struct mpi_call *call, enum mpi_step step, int error)
{
    if (unlikely(!call->saved)) {
        if (step != STEP_ONE && (int)call->words[0] > 0 && !error)
            ledger_lose(NULL, LOST_MEMORY);
        return;
    }
    if (step == STEP_ALL && !(call->shape & SHAPE_POLLS) &&
        unlikely(error || waitall_hides_error(call)))
        error = waitall_settle(call, error);
    struct completion done = {0};
    if (unlikely(error) &&
        error != (step >= STEP_ALL ? mpi.is.error_in_status : mpi.is.error_truncate)) {
        if (ledger->requests.count)
            ledger_lose(NULL, LOST_ERROR);
    } else if (step >= STEP_ALL) {
        complete_several(call, step == STEP_SOME, error, &done);
    } else {
        const int index = step == STEP_ANY ? *(const int *)call->words[2] : 0;
        if (step == STEP_ONE || (unsigned)index < (unsigned)call->words[0])
            complete(call, index, call_result(call), error, &done);
    }
    /* Of several peers, nothing tells which came last. */
    const struct peer *const peer = done.source ? done.source : done.destination;
    if (peer && !(done.source ? done.has_sources : done.has_destinations))
        call->awaited = peer->rank;
    call->bytes = larger(done.sent, done.received);
}

void requests_completed(struct mpi_call *call, int error)
{
    complete_by(call, shape_step(call->shape), error);
}

ALWAYS_INLINE void finish_common(struct mpi_call *call, enum mpi_step step)
{
    if (unlikely(call->room || !ledger_hold())) {
        mpi_traffic_finish(call, 0);
        return;
    }
    complete_by(call, step, 0);
    ledger_release();
}

void mpi_finish_wait(struct mpi_call *call)
{
    finish_common(call, STEP_ONE);
}

void mpi_finish_waitall(struct mpi_call *call)
{
    finish_common(call, STEP_ALL);
}
