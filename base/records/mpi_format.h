/* The record's blocks for MPI. Each has one writing thread, so several may share a key, and readers
 * sum them. Numbers cover finished calls. */
#pragma once

#include "base/records/format.h"

/* Class 0 is no byte, and class n from 2^(n-1) up to 2^n - 1 bytes. */
static inline uint32_t mpi_size_class(uint64_t bytes)
{
    return bytes ? 64 - (uint32_t)__builtin_clzll(bytes) : 0;
}

/* Class 0 is under 2^8 ticks, each further one reaches 4 times as far, and the last has no end. */
enum { MPI_DURATION_CLASSES = 11 };

enum record_mpi_site_flags {
    RECORD_MPI_PACKS = 1, /* it has used a datatype with gaps */
};

/* The calls of one MPI region from one place in the code, among one group of ranks. */
struct record_mpi_site {
    struct record_block block;
    record_ref region; /* of RECORD_KIND_MPI */
    record_ref
        place; /* a string (base/loading/code_place.h) within the calling instruction, or 0 */
    record_ref unsized; /* why the bytes of some of its calls are missing; else 0 */
    /* Of a collective call: how many ranks take part, and a hash of who they are, on which all of
     * them agree. Else, or if that is unknown, 0. */
    uint32_t group_size, group_id;
    uint16_t flags;
    uint16_t latest_call; /* its number among the region's, from 1; tells where an open one is */
    uint64_t calls_by_duration[MPI_DURATION_CLASSES]; /* without empty polls */
    uint64_t paused_ticks; /* blocked between an empty poll and the next; in no region of MPI */
};

enum record_mpi_times_flags {
    RECORD_MPI_EMPTY_POLLS = 1, /* tests and probes that found nothing */
    RECORD_MPI_ESTIMATED = 2,   /* not every call was timed, and `ticks` is scaled up */
};

/* A site's calls, by the bytes that each has moved or has waited for. */
struct record_mpi_times {
    struct record_block block;
    record_ref site;
    uint16_t size_class, flags;
    uint64_t calls, ticks, bytes;
    uint64_t quickest_ticks, quickest_bytes; /* of one call */
};

/* The messages that a site's calls have sent, or have posted a receive for, by their size. For a
 * collective or one-sided call, what the rank put in is one message, and what it got out another.
 */
struct record_mpi_sizes {
    struct record_block block;
    record_ref site; /* may be another thread's */
    uint32_t size_class;
    uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
};

/* A site's calls that took long, by the rank whose message they ended with. */
struct record_mpi_awaited {
    struct record_block block;
    record_ref site;
    int32_t rank; /* -1 for all that have no block of their own */
    uint64_t calls, ticks, bytes;
};

/* Point-to-point payload. Entries fill the block from its start; an unused one has no message. */
struct record_mpi_peers {
    struct record_block block;
    struct record_mpi_peer {
        int32_t rank; /* in MPI_COMM_WORLD; -1 for processes outside it */
        uint32_t reserved;
        uint64_t sent_messages, sent_bytes, received_messages, received_bytes;
    } peers[];
};

/* Tallies of a process, which only say how far its blocks can be trusted. Each is there once MPI
 * has started with its calls measured, and is 0, or has RECORD_TALLY_UNKNOWN or _PARTIAL and a
 * reason. */
#define TALLY_MPI_CALLS "mpi.calls"     /* all calls are seen */
#define TALLY_MPI_TRAFFIC "mpi.traffic" /* sizes and peers hold all point-to-point payload */

_Static_assert(sizeof(struct record_mpi_site) == 128, "the format is fixed");
_Static_assert(sizeof(struct record_mpi_times) == 56, "the format is fixed");
_Static_assert(sizeof(struct record_mpi_sizes) == 48, "the format is fixed");
_Static_assert(sizeof(struct record_mpi_awaited) == 40, "the format is fixed");
_Static_assert(sizeof(struct record_mpi_peer) == 40, "the format is fixed");

/* The window reaches from the end of MPI's first start to the start of its last end. Of a process:
 * its length. Of a region that was not wholly inside: the part that was, of its time with the key
 * MPI_WINDOW_TIME, and of an OpenMP tally with that one's name. */
#define TALLY_MPI_WINDOW "mpi.window_ticks"
#define MPI_WINDOW_TIME "time"
