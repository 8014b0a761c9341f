/* LIKWID's functions, for the two libraries that define them: libperfrt-likwid and the preload. */
#pragma once

#include <sched.h>

#include "base/system/cpuset.h"
#include "markers/fortran_text.h"
#include "markers/likwid/calls.h"
#include "markers/likwid/likwid.h"
#include "markers/regions.h"

/* Through libc's function, so that the preload sees the application's choice. */
static inline int pin_caller(int cpu)
{
    if (cpu < 0 || cpu >= CPUSET_MAX_CPUS)
        return 0;
    KEEP_ERRNO;
    struct cpuset cpus = {0};
    cpuset_add(&cpus, (uint32_t)cpu);
    return sched_setaffinity(0, sizeof cpus, (cpu_set_t *)&cpus) == 0;
}

/* X(result, name, parameters, arguments, value) */
#define LIKWID_PLAIN(X, name, fortran_name, value)                                                 \
    X(void, name, (void), (), value)                                                               \
    X(void, fortran_name, (void), (), value)

#define LIKWID_WITH_TEXT(X, name, fortran_name, call)                                              \
    X(int, name, (const char *text), (text), call(text, TERMINATED))                               \
    X(void, fortran_name, (const char *text, int size), (text, size),                              \
      (void)call(text, fortran_length(text, size)))

#define LIKWID_ENTRIES(X)                                                                          \
    LIKWID_PLAIN(X, likwid_markerInit, likwid_markerinit_, perfrt_likwid_activate(true))           \
    LIKWID_PLAIN(X, likwid_markerClose, likwid_markerclose_, perfrt_likwid_activate(false))        \
    LIKWID_PLAIN(X, likwid_markerThreadInit, likwid_markerthreadinit_,                             \
                 perfrt_likwid_prepare_thread())                                                   \
    LIKWID_PLAIN(X, likwid_markerNextGroup, likwid_markernextgroup_, perfrt_likwid_switch())       \
    LIKWID_WITH_TEXT(X, likwid_markerRegisterRegion, likwid_markerregisterregion_,                 \
                     perfrt_likwid_register)                                                       \
    LIKWID_WITH_TEXT(X, likwid_markerStartRegion, likwid_markerstartregion_, perfrt_likwid_start)  \
    LIKWID_WITH_TEXT(X, likwid_markerStopRegion, likwid_markerstopregion_, perfrt_likwid_stop)     \
    LIKWID_WITH_TEXT(X, likwid_markerResetRegion, likwid_markerresetregion_, perfrt_likwid_reset)  \
    LIKWID_WITH_TEXT(X, likwid_markerWriteFile, likwid_markerwritefile_, perfrt_likwid_write)      \
    X(void, likwid_markerGetRegion,                                                                \
      (const char *text, int *count, double *events, double *seconds, int *calls),                 \
      (text, count, events, seconds, calls),                                                       \
      perfrt_likwid_get(text, TERMINATED, count, events, seconds, calls))                          \
    X(void, likwid_markergetregion_,                                                               \
      (const char *text, int *count, double *events, double *seconds, int *calls, int size),       \
      (text, count, events, seconds, calls, size),                                                 \
      perfrt_likwid_get(text, fortran_length(text, size), count, events, seconds, calls))          \
    X(int, likwid_getProcessorId, (void), (), sched_getcpu())                                      \
    X(int, likwid_pinThread, (int cpu), (cpu), pin_caller(cpu))                                    \
    X(int, likwid_pinProcess, (int cpu), (cpu), pin_caller(cpu))
