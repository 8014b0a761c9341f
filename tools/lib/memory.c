#include "tools/lib/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/program.h"

/* What lies in front of each allocation. */
struct block {
    _Alignas(max_align_t) struct block *owned; /* the first of a list */
    struct block *next, **link; /* in its owner's list; `link` is what points to it */
};

static _Thread_local void *current_owner;

void *allocated(void *memory)
{
    if (!memory) {
        fputs("perfrt: out of memory; raise `ulimit -v`, or report fewer records at a time\n",
              stderr);
        _exit(failure_status); /* a forked sampler shares its parent's buffers */
    }
    return memory;
}

static struct block *block_of(void *memory)
{
    return memory ? (struct block *)memory - 1 : NULL;
}

static void leave_owner(struct block *block)
{
    if (block->link)
        *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
}

/* After the block has been linked in, or has moved. */
static void point_at(struct block *block)
{
    if (block->link)
        *block->link = block;
    if (block->next)
        block->next->link = &block->next;
    if (block->owned)
        block->owned->link = &block->owned;
}

void *give_to(void *owner, void *memory)
{
    struct block *block = block_of(memory);
    leave_owner(block);
    block->link = owner ? &block_of(owner)->owned : NULL;
    block->next = owner ? *block->link : NULL;
    point_at(block);
    return memory;
}

void *owner_swap(void *owner)
{
    void *const before = current_owner;
    current_owner = owner;
    return before;
}

void *adopt(void *memory)
{
    return give_to(current_owner, memory);
}

static size_t block_size(size_t count, size_t size)
{
    size_t bytes = 0;
    return __builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX
               ? PTRDIFF_MAX
               : sizeof(struct block) + bytes;
}

void *new_array(size_t count, size_t size)
{
    enum { SMALL = 1024 }; /* malloc() has these at hand for each thread, but calloc() has not */
    const size_t bytes = block_size(count, size);
    struct block *block = allocated(bytes > SMALL ? calloc(1, bytes) : malloc(bytes));
    *block = (struct block){0};
    if (bytes <= SMALL)
        memset(block + 1, 0, bytes - sizeof *block);
    return adopt(block + 1);
}

void *resize_array(void *array, size_t count, size_t size)
{
    if (!array)
        return new_array(count, size);
    struct block *block = allocated(realloc(block_of(array), block_size(count, size)));
    point_at(block);
    return block + 1;
}

void release(void *memory) /* NOLINT(misc-no-recursion): owners nest a few deep */
{
    struct block *block = block_of(memory);
    if (!block)
        return;
    for (struct block *owned = block->owned, *next; owned; owned = next) {
        next = owned->next;
        release(owned + 1);
    }
    leave_owner(block);
    free(block);
}

void release_variable(void *variable)
{
    release(*(void **)variable);
}

/* The text may hold NULs. */
static char *moved_from_malloc(char *text, size_t length)
{
    char *copy = memcpy(new_array(length + 1, 1), text, length);
    free(text);
    return copy;
}

char *string_from_malloc(char *text)
{
    return text ? moved_from_malloc(text, strlen(text)) : NULL;
}

void *grow_array(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        array = resize_array(array, count ? 2 * count : 1, size);
    memset((char *)array + count * size, 0, size);
    return array;
}

uint32_t *sorted_positions(uint32_t count, int (*compare)(const void *, const void *, void *),
                           void *context)
{
    uint32_t *positions = new_array(count, sizeof *positions);
    for (uint32_t i = 0; i < count; i++)
        positions[i] = i;
    qsort_r(positions, count, sizeof *positions, compare, context);
    return positions;
}

char *new_string(const char *format, ...)
{
    char usual[256];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(usual, sizeof usual, format, arguments);
    va_end(arguments);
    const size_t size = (size_t)length + 1;
    char *text = allocated(length < 0 ? NULL : new_array(size, 1));
    if (size <= sizeof usual)
        return memcpy(text, usual, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void string_append(char **list, const char *separator, const char *format, ...)
{
    struct builder longer;
    fprintf(builder_start(&longer), "%s%s", *list ? *list : "", *list ? separator : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(longer.stream, format, arguments);
    va_end(arguments);
    release(*list);
    *list = builder_finish(&longer);
}

FILE *builder_start(struct builder *builder)
{
    builder->stream = allocated(open_memstream(&builder->text, &builder->size));
    return builder->stream;
}

char *builder_finish(struct builder *builder)
{
    char *text = allocated(fclose(builder->stream) == 0 ? builder->text : NULL);
    return moved_from_malloc(text, builder->size);
}
