#include "python/depth.h"

#include <stdbool.h>

#include "base/compiler.h"
#include "python/interpreter.h"

/* A wrapper needs a few levels before it can leave itself out. The first near the limit adds them.
 */
enum { SPARE_LEVELS = 8, NEAR_LIMIT = 64 };

static size_t depth_index;
static int depth_step;

static THREAD_LOCAL bool has_spare_levels;

void depth_start(size_t index, int step)
{
    depth_index = index;
    depth_step = step;
}

int depth_leave_out(int levels)
{
    if (unlikely(!depth_step))
        return 0;
    int *const depth = &PyThreadState_Get()[depth_index];
    const int left = depth_step < 0 ? *depth : Py_GetRecursionLimit() - *depth;
    if (unlikely(left < NEAR_LIMIT) && !has_spare_levels) {
        has_spare_levels = true;
        levels += SPARE_LEVELS;
    }
    *depth -= levels * depth_step;
    return levels;
}

void depth_put_back(int levels)
{
    if (unlikely(levels > SPARE_LEVELS))
        has_spare_levels = false;
    if (likely(levels))
        PyThreadState_Get()[depth_index] += levels * depth_step;
}
