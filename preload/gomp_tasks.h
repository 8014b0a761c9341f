/* libgomp runs tasks within its waits, and tells nobody. So each task starts in a function of ours.
 */
#pragma once

#include <stddef.h>

#include "preload/gomp_runtime.h"

typedef void gomp_copy(void *to, void *from);

/* Older compilers pass fewer, and set no flag that would have the others read. */
#define GOMP_TASK_PARAMETERS                                                                       \
    gomp_body *body, void *data, gomp_copy *copy, long size, long alignment, bool may_defer,       \
        unsigned flags, void **depend, int priority, void *detach
#define GOMP_TASK_ARGUMENTS                                                                        \
    body, data, copy, size, alignment, may_defer, flags, depend, priority, detach

#define GOMP_TASKLOOP_PARAMETERS                                                                   \
    gomp_body *body, void *data, gomp_copy *copy, long size, long alignment, unsigned flags,       \
        unsigned long count, int priority, long start, long end, long step
#define GOMP_TASKLOOP_ARGUMENTS                                                                    \
    body, data, copy, size, alignment, flags, count, priority, start, end, step

#define GOMP_TARGET_PARAMETERS                                                                     \
    int device, gomp_body *body, size_t count, void **addresses, size_t *sizes,                    \
        unsigned short *kinds, unsigned flags, void **depend, void **arguments
#define GOMP_TARGET_ARGUMENTS device, body, count, addresses, sizes, kinds, flags, depend, arguments

void gomp_task_through(void (*real)(GOMP_TASK_PARAMETERS), GOMP_TASK_PARAMETERS);
void gomp_taskloop_through(void (*real)(GOMP_TASKLOOP_PARAMETERS), GOMP_TASKLOOP_PARAMETERS);
void gomp_target_through(void (*real)(GOMP_TARGET_PARAMETERS), GOMP_TARGET_PARAMETERS);
