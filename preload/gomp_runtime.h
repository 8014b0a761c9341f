/* The OpenMP runtime behind a call to a GOMP entry point. A process may hold several.
 *
 * Python wheels bring their own copies, and in the wrong one every thread would be number 0. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void gomp_body(void *data);

#define GOMP_CHUNKED(X, name)                                                                      \
    X(void, name, (, long start, long end, long step, long chunk, unsigned flags),                 \
      (, start, end, step, chunk, flags))
#define GOMP_AT_RUN_TIME(X, name)                                                                  \
    X(void, name, (, long start, long end, long step, unsigned flags), (, start, end, step, flags))

/* Each takes the body, its data and a number of threads, and then the parameters given here. */
#define GOMP_ENTRIES(X)                                                                            \
    X(void, GOMP_parallel, (, unsigned flags), (, flags))                                          \
    X(unsigned, GOMP_parallel_reductions, (, unsigned flags), (, flags))                           \
    X(void, GOMP_parallel_sections, (, unsigned count, unsigned flags), (, count, flags))          \
    GOMP_CHUNKED(X, GOMP_parallel_loop_static)                                                     \
    GOMP_CHUNKED(X, GOMP_parallel_loop_dynamic)                                                    \
    GOMP_CHUNKED(X, GOMP_parallel_loop_guided)                                                     \
    GOMP_CHUNKED(X, GOMP_parallel_loop_nonmonotonic_dynamic)                                       \
    GOMP_CHUNKED(X, GOMP_parallel_loop_nonmonotonic_guided)                                        \
    GOMP_AT_RUN_TIME(X, GOMP_parallel_loop_runtime)                                                \
    GOMP_AT_RUN_TIME(X, GOMP_parallel_loop_nonmonotonic_runtime)                                   \
    GOMP_AT_RUN_TIME(X, GOMP_parallel_loop_maybe_nonmonotonic_runtime)

#define GOMP_UNPACK(...) __VA_ARGS__

struct gomp_runtime {
/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator, not an expression */
#define DECLARE(result, name, parameters, arguments)                                               \
    result (*name)(gomp_body * body, void *data, unsigned threads GOMP_UNPACK parameters);
    /* NOLINTEND(bugprone-macro-parentheses) */
    GOMP_ENTRIES(DECLARE)
#undef DECLARE
    void (*league)(gomp_body *body, void *data, unsigned teams, unsigned limit, unsigned flags);
    int (*thread_number)(void);
    int (*team_size)(void);
    int (*default_team_size)(void);
    bool reports_itself;     /* through OMPT */
    uint32_t settled_doubts; /* see preload/openmp_waits.h */
};

/* The one that the loader would have bound the body's object to. Null if there is none. */
const struct gomp_runtime *gomp_runtime_of(gomp_body *body);
