/* Allocation for the programs, which end with a message when memory runs out. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

/* Passes on the result of an allocating call, unless it is null. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* Zeroed. */
void *new_array(size_t count, size_t size);

/* Makes room for one more, zeroed, element. The array must only ever grow through this call. */
void *grow_array(void *array, size_t count, size_t size);

/* Adds an element to `array`, counts it and gives its address. */
#define APPEND(array, count)                                                                       \
    ((array) = grow_array((array), (count), sizeof(__typeof__(*(array)))), &(array)[(count)++])

/* The address of the element at `index`, after adding any that are missing up to there. */
#define ELEMENT(array, count, index)                                                               \
    ({                                                                                             \
        const size_t element_at = (index);                                                         \
        while ((count) <= element_at)                                                              \
            (void)APPEND(array, count);                                                            \
        &(array)[element_at];                                                                      \
    })

PRINTF(1, 2) char *new_string(const char *format, ...);

/* Adds an item to a short list in a string, which starts as null. */
PRINTF(3, 4) void string_append(char **list, const char *separator, const char *format, ...);

/* A new array of the numbers below `count`, which `compare` gets pointers to, in its order. */
uint32_t *sorted_positions(uint32_t count, int (*compare)(const void *, const void *, void *),
                           void *context);

/* A string that is written through a stream. builder_finish() hands it to the caller. */
struct builder {
    FILE *stream;
    char *text;
    size_t size;
};

FILE *builder_start(struct builder *builder);
char *builder_finish(struct builder *builder);

void free_string(char **text);

/* A string that is freed when its block ends. */
#define SCOPED_STRING __attribute__((cleanup(free_string))) char *
