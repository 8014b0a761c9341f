/* What an MPI call has moved, and to whom. calls.c times a call and knows its site; this side knows
 * the library's handles and the call's arguments.
 *
 * A handle is examined after its call, since before that a question could raise an error that the
 * program would not have had. It is forgotten before it is freed, since another thread may then get
 * it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/mpi/shape.h"
#include "wrappers/mpi/library.h"

enum { MPI_MOST_ARGUMENTS = 13, MPI_NO_PEER = -1, MPI_FEW_REQUESTS = 8 };

/* One place in the code that makes one call, on one call path of one thread. It lasts until the
 * process forks, and any thread may add to it. */
struct mpi_site;

/* Lies on the wrapper's stack, from before the call until after it. */
struct mpi_call {
    uintptr_t words[MPI_MOST_ARGUMENTS]; /* as the library will get them */
    struct mpi_site *site;               /* may be null */

    uint64_t bytes;     /* moved or waited for: these decide how long a transfer takes */
    int32_t awaited;    /* the world rank whose message it has ended with, or MPI_NO_PEER */
    bool found_nothing; /* a test or a probe */

    /* The rest is the traffic's own. Only what a call needs is set. */
    bool is_prepared;
    mpi_shape shape;
    uint64_t began;    /* on mpi_clock */
    const void *saved; /* its requests' handles, which it may overwrite */
    struct room *room; /* null, or what holds those and its statuses if `space` is too small */
    uint64_t status[MPI_LARGEST_STATUS / sizeof(uint64_t)]; /* for one that the caller ignores */
    uint64_t space[MPI_FEW_REQUESTS * (1 + MPI_LARGEST_STATUS / sizeof(uint64_t))];
};

/* These take a null site too. */
void mpi_site_sent(struct mpi_site *site, uint64_t bytes);
void mpi_site_received(struct mpi_site *site, uint64_t bytes);
void mpi_site_packs(struct mpi_site *site);
void mpi_site_lacks_bytes(struct mpi_site *site, const char *reason);

/* For a collective call: its twin for that group of ranks. */
struct mpi_site *mpi_site_among(struct mpi_site *site, uint32_t group_size, uint32_t group_id);

/* Once MPI_Init has succeeded: TALLY_MPI_TRAFFIC appears. */
void mpi_traffic_start(void);

/* Before an import is wrapped. */
void mpi_traffic_note_target(const void *target);

/* In place of the two steps below, before a call that is not timed. */
void mpi_traffic_of_untimed(mpi_shape shape, const uintptr_t *words, bool is_nested);

/* Orders the making and freeing of handles, which the library reuses. */
extern __attribute__((visibility("hidden"))) uint64_t mpi_clock;
extern THREAD_LOCAL uint8_t mpi_latest_step;

void mpi_traffic_prepare(struct mpi_call *call);
void waitall_spare_failed(struct mpi_call *call); /* see waitall.h */
void mpi_traffic_finish(struct mpi_call *call, int error);

/* Quicker ways to the same result, for the commonest calls once they have succeeded. */
void mpi_finish_send(struct mpi_call *call);
void mpi_finish_isend(struct mpi_call *call);
void mpi_finish_recv(struct mpi_call *call);
void mpi_finish_irecv(struct mpi_call *call);
void mpi_finish_sendrecv(struct mpi_call *call);
void mpi_finish_allreduce(struct mpi_call *call);
void mpi_finish_wait(struct mpi_call *call);
void mpi_finish_waitall(struct mpi_call *call);

/* Its request, status or statuses. */
ALWAYS_INLINE void *call_result(const struct mpi_call *call)
{
    return (void *)call->words[shape_at(call->shape) + 1];
}

ALWAYS_INLINE void call_needs_status(struct mpi_call *call, mpi_shape shape)
{
    uintptr_t *const status = &call->words[shape_at(shape) + 1];
    if (*status == mpi.is.status_ignore)
        *status = (uintptr_t)call->status;
}

ALWAYS_INLINE void mpi_traffic_clear(struct mpi_call *call, mpi_shape shape)
{
    call->bytes = 0;
    call->awaited = MPI_NO_PEER;
    call->found_nothing = false;
    call->shape = shape;
    call->room = NULL;
}

ALWAYS_INLINE void mpi_traffic_note_begin(struct mpi_call *call, mpi_shape shape)
{
    call->began = __atomic_load_n(&mpi_clock, __ATOMIC_RELAXED);
    mpi_latest_step = (uint8_t)shape_step(shape);
}

/* Needs `words`, which it may change. Much of these two folds away if `shape` is a constant. */
ALWAYS_INLINE void mpi_traffic_before(struct mpi_call *call, mpi_shape shape)
{
    const enum mpi_step step = shape_step(shape);
    mpi_traffic_clear(call, shape);
    mpi_traffic_note_begin(call, shape);
    call->is_prepared = __atomic_load_n(&mpi.is_known, __ATOMIC_ACQUIRE);
    if (step > STEP_READ_END || step <= STEP_FLAG || unlikely(!call->is_prepared))
        return;
    if (step >= STEP_RECV) {
        if (!(shape & SHAPE_POSTS))
            call_needs_status(call, shape);
    } else if (step == STEP_ONE && !(shape & SHAPE_PEEKS) && likely(call->words[0])) {
        call_needs_status(call, shape);
        mpi_handle_store(call->space, mpi_handle_at((const void *)call->words[0], 0));
        call->saved = call->space;
    } else if (step >= STEP_ANY && step <= STEP_SOME &&
               likely((uint32_t)call->words[0] - 1 < MPI_FEW_REQUESTS && call->words[1])) {
        uintptr_t *const statuses = &call->words[shape_at(shape) + 1];
        if (*statuses == mpi.is.status_ignore)
            *statuses = (uintptr_t)(call->space + MPI_FEW_REQUESTS);
        call->saved = memcpy(call->space, (const void *)call->words[1],
                             (size_t)(uint32_t)call->words[0] * mpi.is.handle_size);
    } else {
        mpi_traffic_prepare(call);
    }
    if (step == STEP_ALL && !(shape & SHAPE_POLLS) && mpi.status_in_request)
        waitall_spare_failed(call);
}

/* Of one that has succeeded. Without an active request, a count or an index is MPI_UNDEFINED. */
ALWAYS_INLINE bool mpi_poll_was_empty(const struct mpi_call *call, mpi_shape shape)
{
    return likely(call->is_prepared) &&
           (*(const int *)call->words[shape_flag_at(shape)] <= 0 ||
            (shape_step(shape) == STEP_ANY && *(const int *)call->words[2] < 0));
}

/* Sets `bytes`, `awaited` and `found_nothing`, and may change `site`. */
ALWAYS_INLINE void mpi_traffic_after(struct mpi_call *call, mpi_shape shape, int error)
{
    if ((shape & SHAPE_POLLS) && likely(!error)) {
        call->found_nothing = mpi_poll_was_empty(call, shape);
        if (call->found_nothing && likely(!call->room))
            return;
    }
    const bool is_plain =
        !error && call->is_prepared && !(shape & (SHAPE_PERSISTS | SHAPE_IS_LARGE));
    switch (likely(is_plain) ? shape_step(shape) : STEP_NONE) {
    case STEP_SEND:
        (shape & SHAPE_POSTS ? mpi_finish_isend : mpi_finish_send)(call);
        break;
    case STEP_RECV:
        (shape & SHAPE_POSTS ? mpi_finish_irecv : mpi_finish_recv)(call);
        break;
    case STEP_SENDRECV:
        mpi_finish_sendrecv(call);
        break;
    case STEP_ALLREDUCE:
        mpi_finish_allreduce(call);
        break;
    case STEP_ONE:
        mpi_finish_wait(call);
        break;
    case STEP_ALL:
        mpi_finish_waitall(call);
        break;
    default:
        mpi_traffic_finish(call, error);
    }
}
