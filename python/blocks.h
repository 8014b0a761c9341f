/* Each thread's open Python regions. The runtime knows one stack a thread, while generators and
 * coroutines take turns on it; these functions keep the two in step. None leaves an exception set.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "python/interpreter.h"

void blocks_start(object *none);

int32_t blocks_handle(const char *name);

/* For the Python function that is calling. Its `frame` may be null if it cannot be suspended, which
 * spares Python the making of that object. */
void blocks_enter(int32_t region, object *frame);
void blocks_leave(int32_t region);

/* A stretch of a decorated generator or coroutine. `paused` is a list that stands for its call, and
 * keeps the blocks that are open within it while it is suspended. */
void blocks_resume(int32_t region, object *paused);
void blocks_suspend(object *paused, bool has_ended);
