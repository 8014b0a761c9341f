/* The MPI library that is loaded: what its mpi.h would say, and the functions that answer questions
 * locally. Those are its own PMPI_ forms, so no other tool sees them called. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

/* An int or a pointer; either travels in one register. */
typedef uintptr_t mpi_handle;

enum {
    MPI_LARGEST_STATUS = 32,
    MPI_UNDEFINED_VALUE = -32766,
    /* In all libraries, the error classes up to this one refuse an argument. */
    MPI_LAST_ARGUMENT_ERROR = 13,
};

struct mpi_constants {
    uintptr_t handle_mask;
    uint32_t handle_size, status_size;
    uint32_t source_at, error_at; /* in a status, in ints */
    uintptr_t status_ignore, in_place;
    int any_source, proc_null, root;
    int error_truncate, error_in_status, error_pending;
    int thread_funneled, thread_serialized, cart, graph;
    mpi_handle world, byte, no_op, no_message, no_request;
    bool has_exchange_status; /* MPICH leaves that of MPI_Isendrecv as an earlier request had it */
};

// clang-format off
#define MPI_QUESTIONS(QUESTION) \
    QUESTION(Initialized, int *) QUESTION(Finalized, int *) QUESTION(Query_thread, int *) \
    QUESTION(Error_class, int, int *) QUESTION(Type_size_x, mpi_handle, int64_t *) \
    QUESTION(Type_get_extent_x, mpi_handle, int64_t *, int64_t *) \
    QUESTION(Status_set_elements_x, void *, mpi_handle, int64_t) \
    QUESTION(Status_set_cancelled, void *, int) \
    QUESTION(Comm_rank, mpi_handle, int *) QUESTION(Comm_size, mpi_handle, int *) \
    QUESTION(Comm_test_inter, mpi_handle, int *) QUESTION(Comm_remote_size, mpi_handle, int *) \
    QUESTION(Comm_group, mpi_handle, void *) QUESTION(Comm_remote_group, mpi_handle, void *) \
    QUESTION(Group_free, void *) QUESTION(Request_free, void *) \
    QUESTION(Test, void *, int *, void *) QUESTION(Grequest_complete, mpi_handle) \
    QUESTION(Grequest_start, void *, void *, void *, void *, void *) \
    QUESTION(Group_translate_ranks, mpi_handle, int, const int *, mpi_handle, int *) \
    QUESTION(Topo_test, mpi_handle, int *) QUESTION(Cartdim_get, mpi_handle, int *) \
    QUESTION(Cart_shift, mpi_handle, int, int, int *, int *) \
    QUESTION(Graph_neighbors_count, mpi_handle, int, int *) \
    QUESTION(Dist_graph_neighbors_count, mpi_handle, int *, int *, int *)
// clang-format on

struct mpi_library {
    bool is_known; /* else nothing here may be used */
    struct mpi_constants is;
    /* A status's private part, in ints. Bit 0 says that it was cancelled. */
    uint32_t low_bytes_at, high_bytes_at, high_bytes_shift, cancelled_at;
    uint32_t status_in_request; /* in bytes, for Open MPI; else 0 */
    bool waitall_frees_pending; /* after an error, if it has no statuses */
#define QUESTION(name, ...) int (*name)(__VA_ARGS__);
    MPI_QUESTIONS(QUESTION)
#undef QUESTION
    int (*Group_from_session_pset)(mpi_handle, const char *, void *); /* null before MPI 4 */
};

extern __attribute__((visibility("hidden"))) struct mpi_library mpi;

#define MPI_HAS_RIVAL "two MPI libraries are loaded, as with a stub or a translation layer"

/* Each returns null, or why the library's calls cannot be decoded. The second needs MPI started. */
const char *mpi_library_recognise(void);
const char *mpi_library_learn_status(void);

/* Whether an import's target is part of another library than the known one, or of a stub. A tool
 * that passes calls on to PMPI_ is neither. */
bool mpi_library_has_rival_at(const void *target);

/* Whether MPI_COMM_WORLD can be used. With sessions alone it cannot. */
bool mpi_has_world(void);

/* An int argument has garbage in its upper half. */
ALWAYS_INLINE mpi_handle mpi_handle_of(uintptr_t word)
{
    return word & mpi.is.handle_mask;
}

ALWAYS_INLINE mpi_handle mpi_handle_at(const void *array, size_t index)
{
    if (mpi.is.handle_size == sizeof(uint32_t)) {
        uint32_t number;
        memcpy(&number, (const char *)array + index * sizeof number, sizeof number);
        return number;
    }
    mpi_handle address;
    memcpy(&address, (const char *)array + index * sizeof address, sizeof address);
    return address;
}

ALWAYS_INLINE void mpi_handle_store(void *place, mpi_handle handle)
{
    if (mpi.is.handle_size == sizeof(uint32_t))
        memcpy(place, &(uint32_t){(uint32_t)handle}, sizeof(uint32_t));
    else
        memcpy(place, &handle, sizeof handle);
}

ALWAYS_INLINE uint64_t mpi_status_bytes(const int *status)
{
    const uint64_t high = (uint32_t)status[mpi.high_bytes_at] >> mpi.high_bytes_shift;
    return high << 32 | (uint32_t)status[mpi.low_bytes_at];
}

ALWAYS_INLINE bool mpi_status_is_cancelled(const int *status)
{
    return status[mpi.cancelled_at] & 1;
}
