#include "preload/gomp_runtime.h"

#include <dlfcn.h>
#include <string.h>

#include "base/elf/symbols.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "preload/next.h"
#include "preload/openmp_waits.h"

static const char entry_name[] = "GOMP_parallel";

/* Both lists only grow, and each store that extends one pairs with an acquiring load. */
static struct known_runtime {
    struct gomp_runtime runtime;
    struct known_runtime *next;
} * runtimes;

static struct caller {
    const struct gomp_runtime *runtime;
    uint64_t fingerprint, runtime_fingerprint; /* either object may be unloaded later */
    struct caller *next;
} * callers;

/* An entry that an old runtime lacks comes from the next one, as it would without the preload. */
static void *entry_of(const char *name, const void *runtime)
{
    void *entry = symbols_find_within(name, runtime);
    return entry ? entry : symbols_find(name, &runtimes);
}

static const struct gomp_runtime *describe(const void *inside)
{
    struct gomp_runtime found;
    memset(&found, 0, sizeof found);
#define LOOK_UP(result, name, parameters, arguments) found.name = entry_of(#name, inside);
    GOMP_ENTRIES(LOOK_UP)
    found.league = entry_of("GOMP_teams_reg", inside);
    found.thread_number = entry_of("omp_get_thread_num", inside);
    found.team_size = entry_of("omp_get_num_threads", inside);
    found.default_team_size = entry_of("omp_get_max_threads", inside);
    found.reports_itself = symbols_find_within("__kmpc_fork_call", inside) != NULL;

    LOCKED;
    for (const struct known_runtime *known = runtimes; known; known = known->next)
        if (known->runtime.GOMP_parallel == found.GOMP_parallel &&
            known->runtime.thread_number == found.thread_number)
            return &known->runtime;
    static struct known_runtime first;
    struct known_runtime *added = runtimes ? memory_keep(sizeof *added) : &first;
    if (!added)
        return &first.runtime;
    *added = (struct known_runtime){found, runtimes};
    __atomic_store_n(&runtimes, added, __ATOMIC_RELEASE);
    return &added->runtime;
}

struct binding_search {
    const void *body;
    const object *caller;
    const void *target;
};

static void check_import(const char *name, void **entry, void *context)
{
    struct binding_search *search = context;
    const bool is_hooked =
        !strncmp(name, entry_name, strlen(entry_name)) || !strcmp(name, "GOMP_teams_reg");
    /* An entry that still points into its own object has not been bound yet, and one that points
     * here has a wrapper. */
    if ((!strncmp(name, "omp_", 4) || !strncmp(name, "GOMP_", 5)) && !is_hooked && *entry &&
        !object_holds(search->caller, *entry) &&
        objects_path_of(*entry) != objects_path_of(&runtimes))
        search->target = *entry;
}

static int check_object(object *loaded, size_t size, void *context)
{
    (void)size;
    struct binding_search *search = context;
    if (!object_holds(loaded, search->body))
        return 0;
    search->caller = loaded;
    symbols_each_import(loaded, check_import, search);
    return 1;
}

/* The body asks its runtime for its thread number, so the team must come from that very one. */
static const void *find_runtime(const void *body, const char *path)
{
    const void *first = symbols_find(entry_name, &runtimes);
    if (!first || !symbols_find(entry_name, first))
        return first;

    /* Its waits may have been redirected while there was only one. */
    openmp_waits_doubt();
    struct binding_search search = {.body = body};
    dl_iterate_phdr(check_object, &search);
    if (search.target && symbols_find_within(entry_name, search.target))
        return search.target;

    /* Nothing is bound yet, so ask the loader: the global scope, then the object's own. */
    const void *found = dlsym(RTLD_NEXT, entry_name);
    void *handle = !found && path && path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle) {
        found = dlsym(handle, entry_name);
        dlclose(handle);
    }
    dlerror();
    return found ? found : first;
}

/* A known caller takes none of the loader's locks: a child that another thread forked meanwhile
 * would inherit it held, and hang in its first dlopen(). */
static const struct gomp_runtime *runtime_loaded_later(const void *body)
{
    const uint64_t fingerprint = objects_fingerprint_of(body);
    for (const struct caller *caller = __atomic_load_n(&callers, __ATOMIC_ACQUIRE); caller;
         caller = caller->next)
        if (caller->fingerprint == fingerprint &&
            caller->runtime_fingerprint == objects_fingerprint_of(caller->runtime->GOMP_parallel))
            return caller->runtime;

    KEEP_ERRNO;
    const void *inside = find_runtime(body, objects_path_of(body));
    if (!inside)
        return NULL;
    const struct gomp_runtime *runtime = describe(inside);
    const uint64_t runtime_fingerprint = objects_fingerprint_of(runtime->GOMP_parallel);
    LOCKED;
    struct caller *added = memory_keep(sizeof *added);
    if (added) {
        *added = (struct caller){runtime, fingerprint, runtime_fingerprint, callers};
        __atomic_store_n(&callers, added, __ATOMIC_RELEASE);
    }
    return runtime;
}

const struct gomp_runtime *gomp_runtime_of(gomp_body *body)
{
    /* One that the program started with serves every caller. */
    static const struct gomp_runtime *global;
    const struct gomp_runtime *runtime = __atomic_load_n(&global, __ATOMIC_ACQUIRE);
    if (likely(runtime))
        return runtime;
    if (!next()->GOMP_parallel)
        return runtime_loaded_later(body);
    runtime = describe(next()->GOMP_parallel);
    __atomic_store_n(&global, runtime, __ATOMIC_RELEASE);
    return runtime;
}
