/* Allocation for the programs, which end with a message when memory runs out. Any allocation can
 * own others, which go with it, so no structure needs a function that frees it. Never pass one to
 * free(). */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/compiler.h"

/* Passes on the result of an allocating call, unless it is null. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

/* Zeroed. */
void *new_array(size_t count, size_t size);

/* What it adds to an existing array is not zeroed. */
void *resize_array(void *array, size_t count, size_t size);

/* Frees an allocation and all that it owns. Takes null. */
void release(void *memory);

/* Returns `memory`. With a null owner it lasts until it is released itself. */
void *give_to(void *owner, void *memory);

/* What the following statement allocates goes to `owner`; an array that grows keeps the one it has.
 * Only one thread at a time may use an owner and what it owns. Do not jump out of the statement, or
 * resize the owner within it. */
#define OWNED_BY(owner)                                                                            \
    for (void *outer_owner = owner_swap(owner), *once = &once; once;                               \
         once = NULL, owner_swap(outer_owner))
void *owner_swap(void *owner);

/* Gives `memory` to the owner that a new allocation would get, and returns it. */
void *adopt(void *memory);

/* An allocation whose only job is to own others. */
#define new_owner() new_array(0, 0)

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

/* Replaces what another library has allocated. Takes null. */
char *string_from_malloc(char *text);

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

/* A pointer that is released when its block ends. */
#define SCOPED __attribute__((cleanup(release_variable)))
#define SCOPED_STRING SCOPED char *
void release_variable(void *variable);
