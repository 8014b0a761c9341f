/* The steps after a call that has succeeded, by the kind of call. The ledger is held. */
#pragma once

#include "wrappers/mpi/requests.h"

/* Point to point. A receive that was truncated counts too. */
void message_sent(struct mpi_call *call);
void message_received(struct mpi_call *call, bool is_truncated);
void messages_exchanged(struct mpi_call *call, bool is_truncated);
void message_matched_received(struct mpi_call *call, bool is_truncated);
void message_partitioned(struct mpi_call *call);
void message_probed(struct mpi_call *call);

void collective_made(struct mpi_call *call);
void empty_request_made(struct mpi_call *call);
void window_or_file_used(struct mpi_call *call);

/* For a transfer without peers, whose bytes may be unknown. */
void bulk_transfer_made(struct mpi_call *call, const struct transfer *transfer);

ALWAYS_INLINE struct leg given(uint64_t bytes)
{
    return (struct leg){.bytes = bytes, .moves = MOVES_AS_GIVEN};
}
