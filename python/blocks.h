/* Each thread's open Python regions. The runtime knows one stack a thread, while generators and
 * coroutines take turns on it; these functions keep the two in step. None leaves an exception set.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "python/interpreter.h"

/* Objects belong to one interpreter, which may have a lock of its own, or have ended: no other may
 * touch them, not even to let go of them. So each import of the package has its own blocks. */
struct marker {
    int32_t region;
    uint32_t import;
};

/* Returns a new number for the import. */
uint32_t blocks_start(object *none);

int32_t blocks_handle(const char *name);

/* For the Python function that is calling. Its `frame` may be null if it cannot be suspended, which
 * spares Python the making of that object. */
void blocks_enter(struct marker marker, object *frame);
void blocks_leave(struct marker marker);

/* A stretch of a decorated generator or coroutine. `paused` is a list that stands for its call, and
 * keeps the blocks that are open within it while it is suspended. */
void blocks_resume(struct marker marker, object *paused);
void blocks_suspend(struct marker marker, object *paused, bool has_ended);
