#include "tests/fuzz/support/heap.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/memory.h"
#include "tests/fuzz/support/target.h"

__typeof__(memory_take) __wrap_memory_take;
__typeof__(memory_give) __wrap_memory_give;
__typeof__(memory_keep) __wrap_memory_keep;
__typeof__(memory_keep_text) __wrap_memory_keep_text;

struct kept {
    struct kept *older;
    _Alignas(16) char bytes[];
};

static struct kept *newest, *lasting;

void *__wrap_memory_take(size_t size)
{
    return calloc(1, size);
}

void __wrap_memory_give(void *block, size_t size)
{
    (void)size;
    free(block);
}

void *__wrap_memory_keep(size_t size)
{
    struct kept *const block = calloc(1, sizeof *block + size);
    REQUIRE(block);
    block->older = newest;
    newest = block;
    return block->bytes;
}

char *__wrap_memory_keep_text(struct span text)
{
    char *const copy = __wrap_memory_keep(text.length + 1);
    return text.length ? memcpy(copy, text.at, text.length) : copy;
}

void heap_keep_forever(void)
{
    lasting = newest;
}

void heap_free_kept(void)
{
    while (newest != lasting) {
        struct kept *const block = newest;
        newest = block->older;
        free(block);
    }
}
