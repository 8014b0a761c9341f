#include "wrappers/mpi/ledger.h"

#include <time.h>

#include "base/records/writer.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "markers/life_cycle.h"
#include "markers/tally.h"

enum { PEERS_IN_BLOCK = 12 };

static SELDOM_TOUCHED struct ledger unopened;
struct ledger *ledger = &unopened;
uint64_t mpi_clock;

static const struct measure traffic_measure = {.name = TALLY_MPI_TRAFFIC};

static void qualify(uint32_t flag, const char *reason)
{
    tally_qualify(tally_find(&traffic_measure, 0, (struct span){0}), flag, reason);
}

void ledger_close(const char *reason)
{
    KEEP_ERRNO;
    ledger->is_open = false;
    ledger->sole_user = NULL;
    ledger->why_closed = reason;
    mpi.is_known = false;
    qualify(RECORD_TALLY_UNKNOWN, reason);
}

static void open_for(bool is_threaded)
{
    LOCKED;
    if (ledger->is_open || ledger->why_closed)
        return;
    ledger->types = ledger->comms = ledger->requests = ledger->messages = ledger->windows =
        ledger->files = ledger->sessions = ledger->peers = map_empty();
    ledger->sole_user = is_threaded ? NULL : current_thread;
    ledger_begin_era();
    if (!ledger->has_lost)
        qualify(0, NULL);
    __atomic_store_n(&mpi.is_known, true, __ATOMIC_RELEASE);
    __atomic_store_n(&ledger->is_open, true, __ATOMIC_RELEASE);
}

/* Threads may start sessions at the same time, hence the lock. */
static const char *examine_library(bool has_session, bool *has_started)
{
    LOCKED;
    if (ledger == &unopened) {
        struct ledger *const fresh = memory_take(sizeof *fresh);
        if (!fresh)
            return LOST_MEMORY;
        __atomic_store_n(&ledger, fresh, __ATOMIC_RELEASE);
    }
    const char *const refusal = mpi.is_known ? NULL : mpi_library_recognise();
    *has_started = !refusal && (has_session || mpi_has_world());
    return *has_started && !mpi.is_known ? mpi_library_learn_status() : refusal;
}

void ledger_open(bool has_session)
{
    KEEP_ERRNO;
    if (ledger->is_open || ledger->why_closed || !process_ready())
        return;
    bool has_started = false;
    const char *const refusal = examine_library(has_session, &has_started);
    int level = 0;
    if (refusal)
        ledger_close(refusal);
    else if (has_started)
        open_for(has_session || mpi.Query_thread(&level) ||
                 (level && level != mpi.is.thread_funneled && level != mpi.is.thread_serialized));
}

bool ledger_wait(void)
{
    enum { SPINS = 200, NAPS = 50000 };
    const struct thread *const self = current_thread;
    if (ledger->sole_user)
        ledger->sole_user = NULL;
    for (uint32_t turn = 0; turn < SPINS + NAPS && ledger->is_open; turn++) {
        const struct thread *holder = __atomic_load_n(&ledger->holder, __ATOMIC_RELAXED);
        if (holder == self)
            return false;
        if (!holder && __atomic_compare_exchange_n(&ledger->holder, &holder, self, false,
                                                   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return true;
        if (turn >= SPINS)
            sys(nanosleep, &(struct timespec){.tv_nsec = 50000}, 0);
    }
    if (ledger->is_open)
        ledger_close("a thread has left an MPI call without returning");
    return false;
}

int ledger_pause(void)
{
    ledger->askers++;
    ledger_release();
    return errno;
}

void ledger_resume(const int *kept_errno)
{
    if (ledger_hold())
        ledger->askers--;
    errno = *kept_errno;
}

int ledger_error_class(int error)
{
    LEDGER_PAUSED;
    int class = 0;
    return mpi.Error_class(error, &class) ? 0 : class;
}

void ledger_lose(struct mpi_site *site, const char *reason)
{
    KEEP_ERRNO;
    mpi_site_lacks_bytes(site, reason);
    if (ledger->has_lost || ledger->why_closed)
        return;
    ledger->has_lost = true;
    qualify(RECORD_TALLY_PARTIAL, reason);
}

struct peer *ledger_peer(int32_t rank)
{
    struct peer *peer = (struct peer *)map_get(&ledger->peers, (uint32_t)rank);
    if (peer || !(peer = memory_take(sizeof *peer)))
        return peer;
    peer->rank = rank;
    if (map_put(&ledger->peers, (uint32_t)rank, (uintptr_t)peer))
        return peer;
    memory_give(peer, sizeof *peer);
    return NULL;
}

static bool add_peers_block(void)
{
    KEEP_ERRNO;
    LOCKED;
    record_ref unused;
    struct record_mpi_peers *const block = record_reserve(
        RECORD_MPI_PEERS, sizeof *block + PEERS_IN_BLOCK * sizeof *block->peers, &unused);
    if (!block)
        return false;
    record_commit();
    ledger->spare_counts = block->peers;
    ledger->spare_counts_end = block->peers + PEERS_IN_BLOCK;
    return true;
}

struct record_mpi_peer *ledger_first_counts(struct peer *peer)
{
    static struct record_mpi_peer unrecorded;
    if (ledger->spare_counts == ledger->spare_counts_end && !add_peers_block()) {
        ledger_lose(NULL, LOST_MEMORY);
        return &unrecorded;
    }
    peer->counts = ledger->spare_counts++;
    peer->counts->rank = peer->rank;
    compiler_barrier();
    return peer->counts;
}
