#include "wrappers/annotations/tools.h"

#include <string.h>

#include "markers/life_cycle.h"
#include "wrappers/annotations/annotation.h"

static bool wants_kokkos, wants_nvtx;

static void *plain, *secure, *begin_catch, *pause_tools; /* the originals */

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

typedef char *lookup(const char *name);

static char *wrapped_plain(const char *name)
{
    return answer(name, ((lookup *)plain)(name), __builtin_return_address(0));
}

static char *wrapped_secure(const char *name)
{
    return answer(name, ((lookup *)secure)(name), __builtin_return_address(0));
}

static void *wrapped_begin_catch(void *exception)
{
    kokkos_note_catch(CALLERS_DEPTH);
    return ((void *(*)(void *))begin_catch)(exception);
}

static void wrapped_pause_tools(void)
{
    kokkos_pause(pause_tools);
}

static const struct hook {
    const char *name;
    void **original, *wrapper;
    bool is_for_kokkos;
} hooks[] = {
    {"getenv", &plain, wrapped_plain, false},
    {"secure_getenv", &secure, wrapped_secure, false},
    {"__cxa_begin_catch", &begin_catch, wrapped_begin_catch, true},
    {IN_EXPERIMENTAL("11pause_toolsEv"), &pause_tools, wrapped_pause_tools, true},
};

static void *find(const char *name)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++)
        if ((wants_kokkos || !hook->is_for_kokkos) && !strcmp(name, hook->name))
            return (void *)hook;
    return NULL;
}

static void *wrapper(void *function, void *target, const object *importer,
                     const struct import *import)
{
    (void)importer, (void)import;
    const struct hook *hook = function;
    if (!*hook->original)
        *hook->original = target;
    return *hook->original == target ? hook->wrapper : NULL;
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
