#include "tools/observer/memory.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"

void *sampler_resize(void *array, size_t count, size_t size)
{
    array = reallocarray(array, count, size);
    if (!array) {
        log_warn("the timeline ends here, as there is no memory; raise `ulimit -v`");
        _exit(EXIT_FAILURE);
    }
    return array;
}
