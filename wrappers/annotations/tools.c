#include "wrappers/annotations/tools.h"

#include <string.h>

#include "markers/life_cycle.h"
#include "wrappers/annotations/annotation.h"

static bool wants_kokkos, wants_nvtx;

static struct lookup {
    const char *name;
    char *(*original)(const char *name);
} plain = {"getenv", NULL}, secure = {"secure_getenv", NULL};

static char *answer(const char *name, char *value, const void *asker)
{
    KEEP_ERRNO;
    /* Every Kokkos asks for this one, also those that prefer another. */
    if (wants_kokkos && !strcmp(name, "KOKKOS_PROFILE_LIBRARY") && process_ready())
        kokkos_attach(asker);
    if (wants_nvtx && !strcmp(name, "NVTX_INJECTION64_PATH") && process_ready())
        return (char *)nvtx_library_for(asker, value);
    return value;
}

static char *wrapped_plain(const char *name)
{
    return answer(name, plain.original(name), __builtin_return_address(0));
}

static char *wrapped_secure(const char *name)
{
    return answer(name, secure.original(name), __builtin_return_address(0));
}

static void *find(const char *name)
{
    return !strcmp(name, plain.name) ? &plain : !strcmp(name, secure.name) ? &secure : NULL;
}

static void *wrapper(void *function, void *target, const object *importer,
                     const struct import *import)
{
    (void)importer, (void)import;
    struct lookup *lookup = function;
    if (!lookup->original)
        lookup->original = target;
    if (lookup->original != target)
        return NULL;
    return lookup == &plain ? wrapped_plain : wrapped_secure;
}

const struct redirection *annotation_tools_start(const struct region_choice *choice)
{
    static const struct redirection lookups = {.find = find, .wrapper = wrapper};
    wants_kokkos = choice->kokkos;
    wants_nvtx = choice->nvtx && nvtx_start();
    return wants_kokkos || wants_nvtx ? &lookups : NULL;
}

/* After the program's own destructors, which may end ranges and Kokkos. */
static __attribute__((destructor)) void check_at_exit(void)
{
    if (!(wants_kokkos || wants_nvtx) || !process_is_running())
        return;
    kokkos_check_at_exit();
    ranges_warn_of_unfinished();
}
