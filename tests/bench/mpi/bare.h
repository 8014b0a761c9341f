/* The MPI library's own functions, past perfrt's wrappers. */
#pragma once

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define BARE(name) __typeof__(name) *const bare_##name = bare_function("P" #name)

/* A wrapper in its place would be compared with itself, and meet every target. */
static inline void *bare_function(const char *name)
{
    Dl_info found;
    void *function = dlsym(RTLD_DEFAULT, name);
    if (!function || !dladdr(function, &found) || !strstr(found.dli_fname, "libmpi"))
        exit(EXIT_FAILURE);
    return function;
}
