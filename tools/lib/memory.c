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

char *new_string(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return allocated(length < 0 ? NULL : text);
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
