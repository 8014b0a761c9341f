/* A blocking send or receive that is like the one before at its site needs no look-up. What follows
 * a receive delays the answer to it. */
#pragma once

#include "wrappers/mpi/ledger.h"
#include "wrappers/mpi/sites.h"

ALWAYS_INLINE int message_source(uintptr_t rank_word, const int *status)
{
    return (int)rank_word == mpi.is.any_source ? status[mpi.is.source_at] : (int)rank_word;
}

/* `amount` is a send's count, or a receive's bytes. */
ALWAYS_INLINE void repeat_expect(const struct mpi_call *call, const struct route *route,
                                 uint64_t amount)
{
    struct mpi_site *const site = call->site;
    if (likely(site && route->peer->counts))
        site->repeat =
            (struct mpi_repeat){route->comm_handle, route->type,        route->stamp, amount,
                                call->bytes,        route->peer->counts};
}

/* In place of all counting, for a call that has succeeded. False if it is no repeat. */
ALWAYS_INLINE bool repeat_count(const struct mpi_call *call, bool is_send, uint64_t ticks)
{
    struct mpi_site *const site = call->site;
    const struct mpi_repeat *const last = &site->repeat;
    const uintptr_t *const words = call->words;
    if (unlikely(!call->is_prepared) || unlikely(ticks >= MPI_LONG_CALL_TICKS) ||
        unlikely(ledger->sole_user != current_thread) || unlikely(ledger->holder) ||
        unlikely(!last->peer) || unlikely(last->comm != mpi_handle_of(words[5])))
        return false;
    const int *const status = is_send ? NULL : (const int *)words[6];
    const int rank = is_send ? (int)words[3] : message_source(words[3], status);
    if (unlikely(last->stamp != (ledger->era | (uint32_t)rank)) ||
        unlikely(last->amount != (is_send ? (uint32_t)words[1] : mpi_status_bytes(status))) ||
        (is_send && unlikely(last->type != mpi_handle_of(words[2]))))
        return false;
    const uint64_t bytes = last->bytes;
    const struct mpi_size_class *const class = site->recent;
    if (unlikely(class->class != mpi_size_class(bytes)) || unlikely(!class->times) ||
        unlikely(!class->sizes))
        return false;
    if (is_send) {
        last->peer->sent_messages++;
        last->peer->sent_bytes += bytes;
        class->sizes->sent_bytes += bytes;
        class->sizes->sent_messages++;
    } else {
        last->peer->received_messages++;
        last->peer->received_bytes += bytes;
        class->sizes->received_bytes += bytes;
        class->sizes->received_messages++;
    }
    mpi_site_add_call(site, class->times, ticks, bytes);
    return true;
}
