/* The environment of a program that is about to be started, with the runtime's own entries. */
#pragma once

#include <stddef.h>

/* The caller's stack may be small. */
enum { MOST_ENTRIES_ON_STACK = 512 };

struct entries {
    char *const *given; /* may be null */
    size_t count;
    size_t size;   /* of `longer` */
    char **longer; /* the caller provides it */
};

struct entries entries_of(char *const environment[]);

/* The given ones with these two, which replace any of the same name. Either may be null. */
char *const *entries_with(struct entries entries, const char *first, const char *second);
