/* When a receive fails, MPI_Waitall is the one call that does something else if it has statuses.
 * These make it end as the program's own call, without them, would have. */
#pragma once

#include "wrappers/mpi/traffic.h"

/* After the call, with the ledger held. Takes and returns the class of its error. */
int waitall_settle(struct mpi_call *call, int error);

/* Whether that may be needed although the call has succeeded. MPICH says so after a handler of the
 * program's has seen the error. */
ALWAYS_INLINE bool waitall_hides_error(const struct mpi_call *call)
{
    if (unlikely(call->words[2] == mpi.is.status_ignore))
        return true;
    const char *error = (const char *)call->words[2] + mpi.is.error_at * sizeof(int);
    for (int i = 0; mpi.waitall_frees_pending && i < (int)call->words[0]; i++)
        if (unlikely(*(const int *)(error + (size_t)i * mpi.is.status_size) ==
                     mpi.is.error_pending) &&
            mpi_handle_at(call->saved, i) != mpi.is.no_request)
            return true;
    return false;
}
