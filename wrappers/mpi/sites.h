/* The places from which a thread calls MPI, and their blocks in the record. */
#pragma once

#include "base/records/mpi_format.h"
#include "markers/thread.h"
#include "wrappers/mpi/pauses.h"
#include "wrappers/mpi/polls.h"
#include "wrappers/mpi/stubs.h"
#include "wrappers/mpi/traffic.h"

enum {
    /* Past these, calls go to a site without a place, and waits to the rank -1. */
    MPI_MOST_SITES = 8192, /* of a thread */
    MPI_MOST_AWAITED = 32, /* of a site */
    MPI_SITE_BUCKETS = 1024,
    MPI_LONG_CALL_TICKS = 1 << 12,
};

struct mpi_size_class {
    uint32_t class;
    struct record_mpi_times *times; /* both are null until they are needed */
    struct record_mpi_sizes *sizes;
    struct mpi_size_class *next;
};

/* A site's latest message, for wrappers/mpi/repeats.h. The first three are those of its route. */
struct mpi_repeat {
    mpi_handle comm, type;
    uint64_t stamp, amount, bytes;
    struct record_mpi_peer *peer; /* null if there was none */
};

struct mpi_site {
    const void *code; /* where the call returns to, or null */
    const struct path *parent;
    const struct mpi_function *function;
    uint32_t checked_at; /* mpi_sites_loads, when `code` last was what `place_hash` says */
    struct path *path;
    struct mpi_site *same_bucket;
    const struct thread *owner;
    struct record_mpi_site *block;
    struct mpi_size_class *recent; /* never null */
    struct mpi_repeat repeat;

    struct mpi_size_class *classes;
    struct record_mpi_times *empty_polls;
    struct mpi_polls polls;
    struct mpi_site *twins, *recent_twin; /* among groups of ranks */
    struct mpi_awaited *awaited;
    uint64_t place_hash;
    record_ref ref;
    uint32_t forks; /* of the process whose record has its blocks */
};

struct mpi_sites {
    uint32_t count;
    struct mpi_pauses pauses;
    struct mpi_site *streaks[64]; /* those that have lately had untimed polls, by `code` alone */
    struct mpi_site *buckets[MPI_SITE_BUCKETS];
};

/* Counts the libraries that were loaded, as one may lie where another has been. */
extern __attribute__((visibility("hidden"))) uint32_t mpi_sites_loads;

ALWAYS_INLINE struct mpi_site **mpi_sites_bucket(struct mpi_sites *sites, const struct path *parent,
                                                 const void *code)
{
    return &sites->buckets[(parent->salt + (uintptr_t)code) % MPI_SITE_BUCKETS];
}

ALWAYS_INLINE struct mpi_site **mpi_sites_streak(struct mpi_sites *sites, const void *code)
{
    return &sites->streaks[(uintptr_t)code % COUNT_OF(sites->streaks)];
}

ALWAYS_INLINE bool mpi_site_is_current(const struct mpi_site *site)
{
    return site->checked_at == __atomic_load_n(&mpi_sites_loads, __ATOMIC_RELAXED);
}

/* Null if there is none, or if it must be checked. */
ALWAYS_INLINE struct mpi_site *mpi_site_known(struct mpi_sites *sites, const struct path *parent,
                                              const struct mpi_function *function, const void *code)
{
    struct mpi_site *site = *mpi_sites_bucket(sites, parent, code);
    while (likely(site) &&
           unlikely(site->code != code || site->parent != parent || site->function != function))
        site = site->same_bucket;
    return likely(site && mpi_site_is_current(site)) ? site : NULL;
}

ALWAYS_INLINE void mpi_times_add(struct record_mpi_times *times, uint64_t ticks, uint64_t bytes)
{
    if (unlikely(ticks < times->quickest_ticks || !times->calls)) {
        times->quickest_ticks = ticks;
        times->quickest_bytes = bytes;
    }
    times->ticks += ticks;
    times->bytes += bytes;
    times->calls++;
}

ALWAYS_INLINE void mpi_site_add_call(const struct mpi_site *site, struct record_mpi_times *times,
                                     uint64_t ticks, uint64_t bytes)
{
    const uint32_t class = (mpi_size_class(ticks | 0xff) - 7) / 2;
    mpi_times_add(times, ticks, bytes);
    site->block
        ->calls_by_duration[class < MPI_DURATION_CLASSES ? class : MPI_DURATION_CLASSES - 1]++;
}

/* Finds or adds the site of the thread's innermost region. Null without memory. */
struct mpi_site *mpi_site_of_open_call(struct thread *thread, const struct mpi_function *function,
                                       const void *code);

/* On the site's own thread. */
void mpi_site_count(struct mpi_site *site, const struct mpi_call *call, uint64_t ticks);

/* As MPI starts: TALLY_MPI_CALLS appears. */
void mpi_sites_begin(void);

/* Says that some calls are missing. The first reason stays, and must be a constant. */
void mpi_sites_miss_calls(const char *reason);
