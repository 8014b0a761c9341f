#include "base/system/memory.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/system/checkers.h"
#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/sys.h"

enum {
    SMALLEST_BLOCK = 64,
    LARGEST_BLOCK = SMALLEST_BLOCK << (MEMORY_CLASSES - 1),
    ARENA_SIZE = 8 * LARGEST_BLOCK,
};

static bool has_failed;

bool memory_has_failed(void)
{
    return __atomic_load_n(&has_failed, __ATOMIC_RELAXED);
}

static void *noting(void *pages, size_t size)
{
    race_checker_skip_memory(pages, size);
    if (!pages)
        __atomic_store_n(&has_failed, true, __ATOMIC_RELAXED);
    return pages;
}

size_t memory_page_size(void)
{
    return getauxval(AT_PAGESZ);
}

static void *kept_pages(size_t size)
{
    return sys_address(
        sys(mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

static void *carve(struct arena *arena, size_t size, void *(*get_pages)(size_t))
{
    if (arena->left < size) {
        char *pages = noting(get_pages(ARENA_SIZE), ARENA_SIZE);
        if (!pages)
            return NULL;
        /* Adjacent arenas merge, and a huge page there would be 2 MB of resident memory. */
        sys(madvise, pages, ARENA_SIZE, MADV_NOHUGEPAGE);
        *arena = (struct arena){pages, ARENA_SIZE};
    }
    void *block = arena->next;
    arena->next += size;
    arena->left -= size;
    return block;
}

static uint32_t size_class(size_t size)
{
    uint32_t class = 0;
    while (((size_t)SMALLEST_BLOCK << class) < size)
        class += 1;
    return class;
}

void *memory_take(size_t size)
{
    if (size > LARGEST_BLOCK)
        return noting(fork_local_pages(size), size);

    LOCKED;
    struct fork_local *const local = fork_local();
    const uint32_t class = size_class(size);
    void **block = local->free_blocks[class];
    if (!block)
        return carve(&local->wiped_arena, (size_t)SMALLEST_BLOCK << class, fork_local_pages);
    local->free_blocks[class] = *block;
    return memset(block, 0, size);
}

void memory_give(void *block, size_t size)
{
    if (!block)
        return;
    if (size > LARGEST_BLOCK) {
        sys(munmap, block, size);
        return;
    }
    LOCKED;
    void **const list = &fork_local()->free_blocks[size_class(size)];
    *(void **)block = *list;
    *list = block;
}

void *memory_keep(size_t size)
{
    if (size > LARGEST_BLOCK)
        return noting(kept_pages(size), size);
    LOCKED;
    return carve(&fork_local()->kept_arena, ROUND_UP(size ? size : 1, 16), kept_pages);
}

char *memory_keep_text(struct span text)
{
    char *copy = memory_keep(text.length + 1);
    if (copy && text.length)
        memcpy(copy, text.at, text.length);
    return copy;
}
