#include "tools/lib/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/lib/program.h"

void *allocated(void *memory)
{
    if (!memory) {
        fputs("perfrt: out of memory; raise `ulimit -v`, or report fewer records at a time\n",
              stderr);
        _exit(failure_status); /* a forked sampler shares its parent's buffers */
    }
    return memory;
}

void *new_array(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size));
}

void *grow_array(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if ((count & (count - 1)) == 0)
        array = allocated(reallocarray(array, count ? 2 * count : 1, size));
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
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
}

void string_append(char **list, const char *separator, const char *format, ...)
{
    struct builder longer;
    fprintf(builder_start(&longer), "%s%s", *list ? *list : "", *list ? separator : "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(longer.stream, format, arguments);
    va_end(arguments);
    free(*list);
    *list = builder_finish(&longer);
}

FILE *builder_start(struct builder *builder)
{
    builder->stream = allocated(open_memstream(&builder->text, &builder->size));
    return builder->stream;
}

char *builder_finish(struct builder *builder)
{
    return allocated(fclose(builder->stream) == 0 ? builder->text : NULL);
}

void free_string(char **text)
{
    free(*text);
}
