/* What a call's arguments mean, in one number: its step, its form, and the place of one argument.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t mpi_shape;

/* Ranges of these are tested, so their order matters. */
enum mpi_step {
    STEP_NONE,
    STEP_INIT,
    STEP_SESSION_INIT,
    STEP_FLAG, /* a poll whose flag says all */

    /* Waits and tests */
    STEP_ONE,
    STEP_ANY,
    STEP_ALL,
    STEP_SOME,

    /* These need work before the call. */
    STEP_FINALIZE,
    STEP_SESSION_FINALIZE,
    STEP_TYPE_FREE,
    STEP_COMM_FREE,
    STEP_WIN_FREE,
    STEP_FILE_CLOSE,
    STEP_REQUEST_FREE,
    STEP_START, /* the first that moves point-to-point payload */
    STEP_STARTALL,
    STEP_MRECV,

    /* These need a status, unless they give a request. */
    STEP_RECV,
    STEP_SENDRECV,
    STEP_SENDRECV_REPLACE, /* with STEP_SEND, the last that moves point-to-point payload */
    STEP_PROBE,
    STEP_MPROBE,
    STEP_READ,
    STEP_READ_ALL,
    STEP_READ_END,

    STEP_SEND,
    STEP_PSEND,
    STEP_PRECV,

    /* Collectives; AMONG moves nothing, and NEAR is a neighbourhood. */
    STEP_AMONG,
    STEP_BCAST,
    STEP_GATHER,
    STEP_GATHERV,
    STEP_SCATTER,
    STEP_SCATTERV,
    STEP_ALLGATHER,
    STEP_ALLGATHERV,
    STEP_ALLTOALL,
    STEP_ALLTOALLV,
    STEP_ALLTOALLW,
    STEP_REDUCE,
    STEP_ALLREDUCE,
    STEP_REDUCE_SCATTER,
    STEP_REDUCE_BLOCKS,
    STEP_EXSCAN,
    STEP_NEAR_GATHER,
    STEP_NEAR_GATHERV,
    STEP_NEAR_ALLTOALL,
    STEP_NEAR_ALLTOALLV,
    STEP_NEAR_ALLTOALLW,

    /* Windows and files */
    STEP_PUT,
    STEP_GET,
    STEP_GET_ACCUMULATE,
    STEP_FETCH_AND_OP,
    STEP_COMPARE_AND_SWAP,
    STEP_WRITE,
    STEP_WRITE_ALL,
    STEP_WRITE_BEGIN,
    STEP_READ_BEGIN,
    STEP_WIN_CREATE,
    STEP_WIN_ALLOCATE,
    STEP_FILE_OPEN,
    STEP_AMONG_WIN,
    STEP_AMONG_FILE,

    /* These move nothing, and `at` is the request that they give. */
    STEP_REQUEST,
    STEP_REQUEST_AMONG, /* the ranks of the first argument */
};

enum {
    SHAPE_POSTS = 1 << 8,     /* gives a request */
    SHAPE_PERSISTS = 1 << 9,  /* which moves nothing until it is started */
    SHAPE_POLLS = 1 << 10,    /* may find nothing */
    SHAPE_PEEKS = 1 << 11,    /* leaves its requests as they are */
    SHAPE_IS_LARGE = 1 << 12, /* its counts have 64 bits */
};

/* `at` is the argument before the request or status, or else the one that the step is about. */
#define BLOCKING(step, at) (STEP_##step | (at) << 16)
#define POSTED(step, at) (BLOCKING(step, at) | SHAPE_POSTS)
#define PERSISTENT(step, at) (POSTED(step, at) | SHAPE_PERSISTS)
#define POLLING(step, at)                                                                          \
    (BLOCKING(step, at) | SHAPE_POLLS |                                                            \
     ((at) - (STEP_##step == STEP_SOME || STEP_##step == STEP_MPROBE)) << 24)
#define PEEKING(step, at) (POLLING(step, at) | SHAPE_PEEKS)
#define ONLY_TIMED BLOCKING(NONE, 0)
/* Where there are more than six arguments, and `at` does not tell how many. */
#define TAKING(count, shape) ((shape) | (count) << 24)

static inline enum mpi_step shape_step(mpi_shape shape)
{
    return shape & 0xff;
}

static inline uint32_t shape_at(mpi_shape shape)
{
    return shape >> 16 & 0xff;
}

/* Of a poll: the argument that says whether, or how much, it has found. */
static inline uint32_t shape_flag_at(mpi_shape shape)
{
    return shape >> 24;
}

/* Exact above six, where arguments may lie on the stack. */
static inline uint32_t shape_argument_count(mpi_shape shape)
{
    const enum mpi_step step = shape_step(shape);
    if (!(shape & SHAPE_POLLS) && shape >> 24)
        return shape >> 24;
    const bool has_result =
        (shape & SHAPE_POSTS) || (step >= STEP_RECV && step <= STEP_SENDRECV_REPLACE);
    return shape_at(shape) + 1 + has_result;
}

/* A datatype's end is only watched, since its handle may come back as another's. */
static inline bool shape_is_timed(mpi_shape shape)
{
    return shape_step(shape) != STEP_TYPE_FREE;
}
