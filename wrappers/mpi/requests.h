/* What a call moves, counted at once or kept under its request until that is started or ends. */
#pragma once

#include "wrappers/mpi/handles.h"

enum direction {
    MOVES_NOTHING,
    MOVES_AS_GIVEN, /* `bytes` */
    MOVES_MESSAGE,  /* what the status says; `bytes` is the room for it */
    MOVES_FROM_FILE,
};

struct leg {
    uint64_t bytes;
    struct peer *peer; /* null unless it is a message whose peer is known */
    enum direction moves;
};

struct transfer {
    struct leg out, in;
    struct comm *any_of; /* for a receive from any source */
};

/* What the requests that a call has completed had moved, and with whom. */
struct completion {
    uint64_t bytes;
    const struct peer *source, *destination; /* the last of each */
    bool has_sources, has_destinations;      /* more than one */
};

/* Counts it, or files it under the call's request. A blocking receive reads the call's status. */
void transfer_made(struct mpi_call *call, const struct transfer *transfer, bool is_truncated);

/* The steps of waits and tests, and of the other calls that take requests. */
void requests_save(struct mpi_call *call, int count, const void *handles, bool needs_statuses);
void requests_started(struct mpi_call *call, int count, const void *handles);
void requests_completed(struct mpi_call *call, int error);
void requests_forget(const struct mpi_call *call, mpi_handle handle);
void requests_abandon(void);
void requests_give_room(struct mpi_call *call);

#define LOST_ERROR "an MPI call has failed"
