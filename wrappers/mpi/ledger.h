/* What the process knows of its MPI handles and peers. One thread at a time holds it, and whatever
 * has a `struct ledger` in reach needs that. The runtime's lock would cost two system calls. */
#pragma once

#include "base/records/mpi_format.h"
#include "markers/thread.h"
#include "wrappers/mpi/map.h"
#include "wrappers/mpi/traffic.h"

/* Another process. */
struct peer {
    struct record_mpi_peer *counts; /* null before the first message */
    int32_t rank;                   /* in the world, or MPI_NO_PEER */
};

/* What a recent call's communicator, datatype and rank have meant. */
struct route {
    mpi_handle comm_handle, type;
    uint64_t stamp; /* the rank, and above it the ledger's `era` */
    uint64_t type_size;
    struct peer *peer;
    struct comm *comm;
} __attribute__((aligned(64)));

/* All zero in a forked child. */
struct ledger {
    bool is_open;
    const struct thread *holder;
    const struct thread *sole_user; /* null once threads may call MPI at the same time */
    uint64_t era;                   /* in its upper half; a new one begins when a handle is freed */
    struct map types, comms, requests, messages, windows, files, sessions, peers;

    struct request *spare_requests;
    struct room *spare_rooms;
    struct comm *live_comms, *freed_comms;
    uint32_t askers; /* threads that have let go of it for a question to the library */
    struct record_mpi_peer *spare_counts, *spare_counts_end;
    const char *why_closed; /* null while it may yet open */
    bool has_lost;
    /* The handles that were freed last, each with the time on mpi_clock. */
    struct map_slot freed[128];
    uint32_t freed_count;
    struct route routes[64];
};

/* Never null. */
extern __attribute__((visibility("hidden"))) struct ledger *ledger;

/* Opens it if MPI has started, by a session if `has_session`, and is known. */
void ledger_open(bool has_session);

/* For good: what it knows can no longer be trusted. */
void ledger_close(const char *reason);

bool ledger_wait(void);

/* False if it is not open, or in a signal handler that has interrupted its holder. */
ALWAYS_INLINE bool ledger_hold(void)
{
    if (unlikely(ledger->sole_user != current_thread || ledger->holder))
        return ledger_wait();
    ledger->holder = current_thread;
    compiler_barrier();
    return true;
}

ALWAYS_INLINE void ledger_begin_era(void)
{
    ledger->era += UINT64_C(1) << 32;
}

ALWAYS_INLINE void ledger_release(void)
{
    __atomic_store_n(&ledger->holder, NULL, __ATOMIC_RELEASE);
}

ALWAYS_INLINE uint64_t mpi_clock_advance(void)
{
    const uint64_t now = mpi_clock + 1;
    __atomic_store_n(&mpi_clock, now, __ATOMIC_RELAXED);
    return now;
}

/* Around calls into the library, whose own lock may be held by a thread that waits for the ledger
 * in a callback. Slots of maps may move meanwhile; peers and communicators stay. */
int ledger_pause(void);
void ledger_resume(const int *kept_errno);
#define LEDGER_PAUSED                                                                              \
    const int paused_errno __attribute__((cleanup(ledger_resume), unused)) = ledger_pause()

/* 0 if the library gives it none. */
int ledger_error_class(int error);

/* Point-to-point payload has gone uncounted. The reason must be a constant. */
void ledger_lose(struct mpi_site *site, const char *reason);
#define LOST_MEMORY "perfrt ran out of memory"
#define LOST_ANSWER "a datatype or communicator could not be examined"

/* Null without memory. */
struct peer *ledger_peer(int32_t rank);
struct record_mpi_peer *ledger_first_counts(struct peer *peer);

ALWAYS_INLINE void peer_count_sent(struct peer *peer, uint64_t bytes)
{
    struct record_mpi_peer *counts =
        likely(peer->counts) ? peer->counts : ledger_first_counts(peer);
    counts->sent_messages++;
    counts->sent_bytes += bytes;
}

ALWAYS_INLINE void peer_count_received(struct peer *peer, uint64_t bytes)
{
    struct record_mpi_peer *counts =
        likely(peer->counts) ? peer->counts : ledger_first_counts(peer);
    counts->received_messages++;
    counts->received_bytes += bytes;
}
