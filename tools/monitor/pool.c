#include "tools/monitor/monitor.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/lock.h"
#include "base/system/memory.h"

struct pool_block {
    struct pool_block *older;
    max_align_t bytes[];
};

static _Thread_local struct pool *chosen;

struct pool *pool_choose(struct pool *pool)
{
    struct pool *const before = chosen;
    chosen = pool;
    return before;
}

void pool_free(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *const block = pool->newest;
        pool->newest = block->older;
        free(block);
    }
}

void *memory_keep(size_t size)
{
    static struct pool lasting;
    struct pool_block *const block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    LOCKED;
    struct pool *const pool = chosen ? chosen : &lasting;
    block->older = pool->newest;
    pool->newest = block;
    return block->bytes;
}

char *memory_keep_text(struct span text)
{
    char *copy = memory_keep(text.length + 1);
    if (copy && text.length)
        memcpy(copy, text.at, text.length);
    return copy;
}

void *memory_take(size_t size)
{
    return calloc(1, size);
}

void memory_give(void *block, size_t size __attribute__((unused)))
{
    free(block);
}

size_t memory_page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}
