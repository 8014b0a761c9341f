/* Work on many items that uses the CPUs which this process may use, and has the same result for any
 * number of them. A thread prepares a batch of items while others prepare theirs, and then waits
 * for its turn to finish them. So one thread at a time finishes items, in their order. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ordered_work {
    uint32_t count;
    void *context;
    /* The bytes that an item reads, from which its time and memory follow. */
    size_t (*weigh)(const void *context, uint32_t item);
    /* It may change nothing but `result`, which starts as zeros and owns what it allocates. */
    void (*prepare)(const void *context, uint32_t item, void *result);
    /* It runs as if on the caller's thread. Afterwards `result` is released. */
    void (*finish)(void *context, uint32_t item, void *result);
    size_t result_size;
};

/* Little work starts no thread, and none is left when it returns. */
void work_in_order(const struct ordered_work *work);

/* Lets the rest of a `prepare` use and change what `finish` may: returns once all earlier batches
 * are finished. Anywhere else it does nothing. */
void await_turn(void);
