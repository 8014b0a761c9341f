/* In this library, base/system/memory.h is served by malloc, and what is "kept" lasts as long as a
 * pool. The parsers can then be used for every monitor without the process growing. */
#pragma once

struct pool {
    struct pool_block *newest;
};

/* Where the calling thread's memory_keep() goes from now on. Null is for the life of the process,
 * and must be chosen around code that keeps memory in a static variable. Returns the last choice.
 */
struct pool *pool_choose(struct pool *pool);

void pool_free(struct pool *pool);
