#include "wrappers/mpi/traffic.h"

#include "wrappers/mpi/steps.h"
#include "wrappers/mpi/window.h"

THREAD_LOCAL uint8_t mpi_latest_step;

static const char interrupted[] = "MPI was called from a signal handler";

static bool moves_messages(enum mpi_step step)
{
    return step == STEP_SEND || (step >= STEP_START && step <= STEP_SENDRECV_REPLACE);
}

static bool has_bytes(enum mpi_step step)
{
    return step >= STEP_START && step < STEP_WIN_CREATE && step != STEP_AMONG &&
           step != STEP_PROBE && step != STEP_MPROBE;
}

/* Another thread may get a handle as soon as the call has freed it. The call checks `place`. */
static void give_up_handle(struct mpi_call *call)
{
    const enum mpi_step step = shape_step(call->shape);
    const void *const place = (const void *)call->words[shape_at(call->shape)];
    if (step == STEP_FINALIZE)
        requests_abandon();
    if (step == STEP_FINALIZE || step == STEP_SESSION_FINALIZE)
        handles_forget();
    if (step == STEP_FINALIZE || !place)
        return;
    const mpi_handle handle = mpi_handle_at(place, 0);
    switch (step) {
    case STEP_SESSION_FINALIZE:
        map_remove(&ledger->sessions, handle);
        break;
    case STEP_TYPE_FREE:
        type_forget(handle);
        break;
    case STEP_COMM_FREE:
        comm_forget(handle);
        break;
    case STEP_WIN_FREE:
        call->space[0] = map_remove(&ledger->windows, handle);
        break;
    case STEP_FILE_CLOSE:
        call->space[0] = map_remove(&ledger->files, *(const mpi_handle *)place);
        break;
    case STEP_REQUEST_FREE:
        requests_forget(call, handle);
        break;
    default:
        call->space[0] = handle;
        call->space[1] = map_remove(&ledger->messages, handle);
    }
}

static NOINLINE void before_handle_ends(struct mpi_call *call)
{
    call->space[0] = call->space[1] = 0;
    if (shape_step(call->shape) == STEP_SESSION_FINALIZE)
        mpi_window_close();
    if (!ledger->is_open)
        return;
    if (ledger_hold()) {
        give_up_handle(call);
        ledger_release();
    } else if (shape_step(call->shape) != STEP_FINALIZE) {
        ledger_close(interrupted);
    }
}

void mpi_traffic_prepare(struct mpi_call *call)
{
    const enum mpi_step step = shape_step(call->shape);
    const uintptr_t *const words = call->words;
    switch (step) {
    case STEP_ANY:
        call_needs_status(call, call->shape);
        requests_save(call, (int)words[0], (const void *)words[1], false);
        break;
    case STEP_ALL:
    case STEP_SOME:
    case STEP_STARTALL:
        requests_save(call, (int)words[0], (const void *)words[1], step != STEP_STARTALL);
        break;
    case STEP_START:
        requests_save(call, 1, (const void *)words[0], false);
        break;
    case STEP_ONE:
        call->saved = NULL;
        if (call->shape & SHAPE_PEEKS) { /* it takes the handle itself */
            call_needs_status(call, call->shape);
            mpi_handle_store(call->space, words[0]);
            call->saved = call->space;
        }
        break;
    default:
        if (step == STEP_MRECV && !(call->shape & SHAPE_POSTS))
            call_needs_status(call, call->shape);
        before_handle_ends(call);
    }
}

void mpi_traffic_start(void)
{
    ledger_open(false);
}

void mpi_traffic_note_target(const void *target)
{
    if (mpi_library_has_rival_at(target))
        ledger_close(MPI_HAS_RIVAL);
}

static void session_begun(const struct mpi_call *call)
{
    ledger_open(true);
    mpi_window_open();
    if (!ledger->is_open || !ledger_wait())
        return;
    map_put(&ledger->sessions, mpi_handle_at((const void *)call->words[2], 0), 1);
    ledger_release();
}

static COLD void not_decoded(struct mpi_call *call, const char *reason)
{
    const enum mpi_step step = shape_step(call->shape);
    if (moves_messages(step) || (step >= STEP_ONE && step <= STEP_SOME))
        ledger_lose(has_bytes(step) ? call->site : NULL, reason);
    else if (has_bytes(step))
        mpi_site_lacks_bytes(call->site, reason);
}

ALWAYS_INLINE void decode(struct mpi_call *call, bool is_truncated)
{
    switch (shape_step(call->shape)) {
    case STEP_SEND:
        message_sent(call);
        break;
    case STEP_RECV:
        message_received(call, is_truncated);
        break;
    case STEP_SENDRECV:
    case STEP_SENDRECV_REPLACE:
        messages_exchanged(call, is_truncated);
        break;
    case STEP_MRECV:
        message_matched_received(call, is_truncated);
        break;
    case STEP_ONE ... STEP_SOME:
        requests_completed(call, 0);
        break;
    case STEP_START:
        requests_started(call, 1, (const void *)call->words[0]);
        break;
    case STEP_STARTALL:
        requests_started(call, (int)call->words[0], (const void *)call->words[1]);
        break;
    case STEP_PSEND:
    case STEP_PRECV:
        message_partitioned(call);
        break;
    case STEP_PROBE:
    case STEP_MPROBE:
        message_probed(call);
        break;
    case STEP_AMONG ... STEP_NEAR_ALLTOALLW:
        collective_made(call);
        break;
    case STEP_WIN_FREE ... STEP_FILE_CLOSE:
    case STEP_READ ... STEP_READ_END:
    case STEP_PUT ... STEP_AMONG_FILE:
        window_or_file_used(call);
        break;
    case STEP_REQUEST:
    case STEP_REQUEST_AMONG:
        empty_request_made(call);
        break;
    default:
        break;
    }
}

/* Any argument may be invalid, unless the error is only that a message did not fit. */
static COLD void decode_failed(struct mpi_call *call, int error)
{
    const enum mpi_step step = shape_step(call->shape);
    const int class = ledger_error_class(error);
    if (step >= STEP_ONE && step <= STEP_SOME)
        requests_completed(call, class ? class : error);
    else if (step >= STEP_MRECV && step <= STEP_SENDRECV_REPLACE && !(call->shape & SHAPE_POSTS) &&
             class == mpi.is.error_truncate)
        decode(call, true);
    else if (class > MPI_LAST_ARGUMENT_ERROR && has_bytes(step))
        not_decoded(call, LOST_ERROR);
}

/* The call was not prepared, and MPI may have started unseen. */
static COLD void finish_unprepared(struct mpi_call *call, int error)
{
    if (error)
        return;
    ledger_open(false);
    not_decoded(call, ledger->why_closed ? ledger->why_closed : "MPI's start was not seen");
}

void mpi_traffic_finish(struct mpi_call *call, int error)
{
    const enum mpi_step step = shape_step(call->shape);
    if (unlikely(step <= STEP_FLAG || (step >= STEP_FINALIZE && step <= STEP_COMM_FREE))) {
        if (step == STEP_INIT && !error)
            mpi_traffic_start();
        if (step == STEP_SESSION_INIT && !error)
            session_begun(call);
    } else if (unlikely(!call->is_prepared || !ledger->is_open)) {
        finish_unprepared(call, error);
    } else if (likely(ledger_hold())) {
        if (unlikely(error))
            decode_failed(call, error);
        else if (likely(!call->found_nothing))
            decode(call, false);
        if (unlikely(call->room))
            requests_give_room(call);
        ledger_release();
    } else {
        not_decoded(call, interrupted);
    }
}

void mpi_traffic_of_untimed(mpi_shape shape, const uintptr_t *words, bool is_nested)
{
    const enum mpi_step step = shape_step(shape);
    if (!mpi.is_known)
        return;
    if (step == STEP_TYPE_FREE || step == STEP_COMM_FREE) {
        struct mpi_call call;
        call.shape = shape;
        call.words[0] = words[0];
        before_handle_ends(&call);
    } else if (!is_nested && (moves_messages(step) || (step >= STEP_ONE && step <= STEP_SOME))) {
        ledger_lose(NULL, "some MPI calls were not measured");
    } else if (moves_messages(step) && !moves_messages(mpi_latest_step) &&
               !(shape & SHAPE_PERSISTS)) {
        /* Within one that moves messages itself, it is another tool that passes the call on. */
        ledger_lose(NULL, "messages were sent or received inside another MPI call");
    }
}
