/* LIKWID's marker and pinning calls, served by perfrt. Installed as likwid.h and likwid-marker.h.
 *
 * The LIKWID_MARKER_ macros are empty unless LIKWID_PERFMON is defined.
 * This header is valid C89 and C++98. */
#ifndef PERFRT_LIKWID_H
#define PERFRT_LIKWID_H

/* Programs get these through LIKWID's header. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* noplt saves a jump in each marker. */
#if defined(__has_attribute)
#if __has_attribute(noplt)
#define PERFRT_LIKWID_API __attribute__((visibility("default"), noplt))
#elif __has_attribute(visibility)
#define PERFRT_LIKWID_API __attribute__((visibility("default")))
#endif
#endif
#ifndef PERFRT_LIKWID_API
#define PERFRT_LIKWID_API
#endif

/* Markers work between these two. The results do not depend on the second. */
PERFRT_LIKWID_API void likwid_markerInit(void);
PERFRT_LIKWID_API void likwid_markerClose(void);

/* Optional: they do the work of a first start ahead of time. */
PERFRT_LIKWID_API void likwid_markerThreadInit(void);
PERFRT_LIKWID_API int likwid_markerRegisterRegion(const char *name);

/* These return 0 or a negative errno: -EFAULT before likwid_markerInit(), for stopping a region
 * that is not running, and for resetting one that is. Starting a running region restarts it. */
PERFRT_LIKWID_API int likwid_markerStartRegion(const char *name);
PERFRT_LIKWID_API int likwid_markerStopRegion(const char *name);
PERFRT_LIKWID_API int likwid_markerResetRegion(const char *name);

/* The calling thread's totals, with the current group's events in their order. `event_count` gives
 * the room in `events`, and receives how many were written. What was not measured is NaN. */
PERFRT_LIKWID_API void likwid_markerGetRegion(const char *name, int *event_count, double *events,
                                              double *seconds, int *calls);

/* All groups are counted all the time; this makes the next one current. */
PERFRT_LIKWID_API void likwid_markerNextGroup(void);

/* Saves the process's results so far, for `perfrt report PATH`. 0, or a negative errno. */
PERFRT_LIKWID_API int likwid_markerWriteFile(const char *path);

PERFRT_LIKWID_API int likwid_getProcessorId(void);

/* Both move the calling thread, and return 1 on success and 0 on failure. */
PERFRT_LIKWID_API int likwid_pinThread(int cpu);
PERFRT_LIKWID_API int likwid_pinProcess(int cpu);

#ifdef __cplusplus
}
#endif

#ifdef LIKWID_PERFMON
#define PERFRT_LIKWID_CALL(call) call
#else
#define PERFRT_LIKWID_CALL(call)
#endif

#define LIKWID_MARKER_INIT PERFRT_LIKWID_CALL(likwid_markerInit())
#define LIKWID_MARKER_CLOSE PERFRT_LIKWID_CALL(likwid_markerClose())
#define LIKWID_MARKER_THREADINIT PERFRT_LIKWID_CALL(likwid_markerThreadInit())
#define LIKWID_MARKER_SWITCH PERFRT_LIKWID_CALL(likwid_markerNextGroup())
#define LIKWID_MARKER_REGISTER(name) PERFRT_LIKWID_CALL(likwid_markerRegisterRegion(name))
#define LIKWID_MARKER_START(name) PERFRT_LIKWID_CALL(likwid_markerStartRegion(name))
#define LIKWID_MARKER_STOP(name) PERFRT_LIKWID_CALL(likwid_markerStopRegion(name))
#define LIKWID_MARKER_RESET(name) PERFRT_LIKWID_CALL(likwid_markerResetRegion(name))
#define LIKWID_MARKER_WRITE_FILE(path) PERFRT_LIKWID_CALL(likwid_markerWriteFile(path))
#define LIKWID_MARKER_GET(name, event_count, events, seconds, calls)                               \
    PERFRT_LIKWID_CALL(likwid_markerGetRegion(name, event_count, events, seconds, calls))

/* perfrt counts nothing on GPUs, so their macros are always empty. LIKWID_NVMARKER_ is the name
 * that NVMON_MARKER_ had up to LIKWID 5.2. */
#define NVMON_MARKER_INIT
#define NVMON_MARKER_CLOSE
#define NVMON_MARKER_THREADINIT
#define NVMON_MARKER_SWITCH
#define NVMON_MARKER_REGISTER(name)
#define NVMON_MARKER_START(name)
#define NVMON_MARKER_STOP(name)
#define NVMON_MARKER_RESET(name)
#define NVMON_MARKER_WRITE_FILE(path)

#define ROCMON_MARKER_INIT
#define ROCMON_MARKER_CLOSE
#define ROCMON_MARKER_THREADINIT
#define ROCMON_MARKER_SWITCH
#define ROCMON_MARKER_REGISTER(name)
#define ROCMON_MARKER_START(name)
#define ROCMON_MARKER_STOP(name)
#define ROCMON_MARKER_RESET(name)
#define ROCMON_MARKER_WRITE_FILE(path)

#define LIKWID_NVMARKER_INIT
#define LIKWID_NVMARKER_CLOSE
#define LIKWID_NVMARKER_THREADINIT
#define LIKWID_NVMARKER_SWITCH
#define LIKWID_NVMARKER_REGISTER(name)
#define LIKWID_NVMARKER_START(name)
#define LIKWID_NVMARKER_STOP(name)
#define LIKWID_NVMARKER_RESET(name)

/* As in LIKWID, GET has one more argument where its kind of GPU is switched on. */
#ifdef LIKWID_NVMON
#define NVMON_MARKER_GET(name, gpu_count, event_count, events, seconds, calls)
#define LIKWID_NVMARKER_GET(name, gpu_count, event_count, events, seconds, calls)
#else
#define NVMON_MARKER_GET(name, event_count, events, seconds, calls)
#define LIKWID_NVMARKER_GET(name, event_count, events, seconds, calls)
#endif
#ifdef LIKWID_ROCMON
#define ROCMON_MARKER_GET(name, gpu_count, event_count, events, seconds, calls)
#else
#define ROCMON_MARKER_GET(name, event_count, events, seconds, calls)
#endif

#if defined(LIKWID_NVMON) || defined(LIKWID_ROCMON)
#pragma message("perfrt counts nothing on GPUs: LIKWID's GPU markers are empty")
#endif

#endif
