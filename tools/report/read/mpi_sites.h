/* A process's MPI calls by call site, as base/records/mpi_format.h has them. All of it lies in the
 * process's `scratch`. */
#pragma once

#include "base/records/mpi_format.h"
#include "tools/report/read/process.h"

enum { MPI_SIZE_CLASSES = 65 };

static inline double mpi_least_bytes(uint32_t size_class)
{
    return size_class ? ldexp(1, (int)size_class - 1) : 0;
}

struct site_times {
    uint32_t size_class;
    bool empty_polls, estimated;
    double calls, time, bytes;
    double quickest_time, quickest_bytes;
};

struct site_sizes {
    uint32_t size_class;
    double sent_messages, sent_bytes, received_messages, received_bytes;
};

struct site_awaited {
    int32_t rank; /* -1 for all that are not named */
    double calls, time, bytes;
};

/* Of one call path of one thread. */
struct call_site {
    const struct region *regions; /* of its thread, also after they were flattened */
    uint32_t region;
    uint32_t thread_row;
    const struct location *place; /* may be null */
    const char *unsized;          /* why some of its bytes are missing, or null */
    bool packs;                   /* it has used a datatype with gaps */
    bool is_open;                 /* its latest call has not returned */
    uint32_t group_size, group_id;
    uint64_t calls_by_duration[MPI_DURATION_CLASSES];
    struct site_times *times;
    struct site_sizes *sizes;
    struct site_awaited *awaited;
    uint32_t times_count, sizes_count, awaited_count;
};

struct mpi_bytes {
    struct value sent, received;
};

/* These two are 0, with the marks and the reason that every sum over the process's calls, or over
 * its sizes and peers, must have. */
struct value mpi_calls_trust(const struct process *process);
struct value mpi_traffic_trust(const struct process *process);

/* Its point-to-point payload. */
struct mpi_bytes mpi_payload_of(const struct process *process);

/* `trust` is its process's mpi_traffic_trust(). */
struct mpi_bytes mpi_bytes_of_site(const struct call_site *site, struct value trust);

double mpi_site_time(const struct call_site *site);

/* Makes the ranks of a spawned world those of the run. */
void mpi_shift_ranks(struct process *process, int32_t by);
