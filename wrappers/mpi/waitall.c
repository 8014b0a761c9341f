#include "wrappers/mpi/waitall.h"

#include "wrappers/mpi/requests.h"

/* In Open MPI a handle points at an object with the status, and behind that a word which is 1 once
 * the request has ended. Null before that. */
ALWAYS_INLINE const int *final_status(const struct mpi_call *call, int index)
{
    const mpi_handle request = ((const mpi_handle *)call->saved)[index];
    const char *const status = (const char *)request + mpi.status_in_request;
    return request && __atomic_load_n((const uintptr_t *)(status + mpi.is.status_size),
                                      __ATOMIC_ACQUIRE) == 1
               ? (const int *)status
               : NULL;
}

/* Statuses that are perfrt's follow the saved handles. */
static bool has_our_statuses(const struct mpi_call *call)
{
    return call->words[2] == (uintptr_t)(call->space + MPI_FEW_REQUESTS) ||
           call->words[2] == (uintptr_t)((const uint64_t *)call->saved + (int)call->words[0]);
}

/* The call will not wait, so the statuses are already what it would make them. */
static COLD void take_statuses_now(struct mpi_call *call)
{
    for (int i = 0; i < (int)call->words[0]; i++) {
        int *const ours = (int *)(call->words[2] + (size_t)i * mpi.is.status_size);
        const int *const status = final_status(call, i);
        if (status)
            memcpy(ours, status, mpi.is.status_size);
        else
            ours[mpi.is.error_at] = mpi.is.error_pending;
    }
    call->status[0] = call->words[2];
    call->words[2] = mpi.is.status_ignore;
}

void waitall_spare_failed(struct mpi_call *call)
{
    if (!call->saved || !has_our_statuses(call))
        return;
    for (int i = 0; i < (int)call->words[0]; i++) {
        const int *const status = final_status(call, i);
        if (status && unlikely(status[mpi.is.error_at])) {
            take_statuses_now(call);
            return;
        }
    }
}

/* Only a message's request may be freed. A test ends any other, and a handler hears of no more. */
static void free_pending(const struct mpi_call *call, int index)
{
    const mpi_handle handle = mpi_handle_at(call->saved, index);
    void *const place = (char *)call->words[1] + (size_t)index * mpi.is.handle_size;
    const struct request *const request = (struct request *)map_get(&ledger->requests, handle);
    if (handle == mpi.is.no_request || mpi_handle_at(place, 0) != handle ||
        (request && request->is_persistent))
        return;
    const bool is_message =
        request && (request->transfer.out.peer || request->transfer.in.moves == MOVES_MESSAGE);
    requests_forget(call, handle);
    LEDGER_PAUSED;
    if (is_message)
        mpi.Request_free(place);
    else
        mpi.Test(place, &(int){0}, (void *)mpi.is.status_ignore);
}

COLD int waitall_settle(struct mpi_call *call, int error)
{
    if (error && error != mpi.is.error_in_status)
        return error;
    if (call->words[2] == mpi.is.status_ignore)
        call->words[2] = call->status[0];
    else if (mpi.waitall_frees_pending && has_our_statuses(call))
        for (int i = 0; i < (int)call->words[0]; i++) {
            const int *status = (const int *)(call->words[2] + (size_t)i * mpi.is.status_size);
            if (status[mpi.is.error_at] == mpi.is.error_pending)
                free_pending(call, i);
        }
    return mpi.is.error_in_status;
}
