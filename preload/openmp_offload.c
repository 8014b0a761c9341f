#include "preload/openmp_offload.h"

#include <string.h>

#include "base/system/lock.h"
#include "markers/life_cycle.h"
#include "markers/process.h"
#include "preload/unseen_openmp.h"

static uint32_t noted_in; /* one more than the forks that led to the process */

static bool is_noted(void)
{
    return __atomic_load_n(&noted_in, __ATOMIC_RELAXED) == process.forks + 1;
}

static void note_device(void)
{
    if (!process_ready() || is_noted())
        return;
    __atomic_store_n(&noted_in, process.forks + 1, __ATOMIC_RELAXED);
    unseen_openmp_note("target regions ran on a device; use its vendor's profiler for those");
}

static int has_device_code(object *loaded, size_t size, void *body)
{
    (void)size;
    return object_holds(loaded, body) && symbols_imports(loaded, "GOMP_offload_register_ver");
}

void openmp_offload_check_gomp(const void *entry, int device, const void *body)
{
    enum { ON_HOST = -2 };
    static THREAD_LOCAL uint64_t stays_on_host; /* the latest object that does */
    if (device == ON_HOST || is_noted())
        return;
    KEEP_ERRNO;
    const uint64_t fingerprint = objects_fingerprint_of(body);
    if (fingerprint == stays_on_host)
        return;
    int (*count_devices)(void) = symbols_find_within("omp_get_num_devices", entry);
    if (objects_visit_holder(body, has_device_code, (void *)body) && count_devices &&
        count_devices() > 0)
        note_device();
    else
        stays_on_host = fingerprint;
}

/* Each takes at most so many integers and pointers, ignores those beyond its own, and returns 0 if
 * the region has run on a device. */
typedef uintptr_t word;
#define WORDS(T) T a, T b, T c, T d, T e, T f, T g, T h, T i, T j, T k, T l, T m, T n, T o, T p
typedef int launch_function(WORDS(word));

#define LAUNCHES(X)                                                                                \
    X(kernel) X(kernel_nowait) X(mapper) X(nowait_mapper) X(teams_mapper) X(teams_nowait_mapper)

#define NUMBER(name) LAUNCH_##name,
enum { LAUNCHES(NUMBER) LAUNCH_KINDS };
static launch_function *targets[LAUNCH_KINDS];

static int checked(int error)
{
    if (!error)
        note_device();
    return error;
}

#define DEFINE_WRAPPER(name)                                                                       \
    static int launch_##name(WORDS(word))                                                          \
    {                                                                                              \
        return checked(targets[LAUNCH_##name](WORDS()));                                           \
    }
LAUNCHES(DEFINE_WRAPPER)

static void *find(const char *symbol)
{
    static const char prefix[] = "__tgt_target_";
    if (strncmp(symbol, prefix, strlen(prefix)) != 0)
        return NULL;
#define FIND(name)                                                                                 \
    if (!strcmp(symbol + strlen(prefix), #name))                                                   \
        return &targets[LAUNCH_##name];
    LAUNCHES(FIND)
    return NULL;
}

static void missed(void *function)
{
    (void)function;
    unseen_openmp_note("target regions may have run on a device; set LD_BIND_NOW=1");
}

static void *wrapper(void *found, void *target, const object *importer, const struct import *import)
{
    (void)import;
    launch_function **const known = found;
    if (object_holds(importer, target))
        return NULL;
    if (!*known || !objects_path_of(*known))
        *known = target;
#define CHOOSE(name)                                                                               \
    if (known == &targets[LAUNCH_##name] && *known == target)                                      \
        return launch_##name;
    LAUNCHES(CHOOSE)
    missed(found);
    return NULL;
}

const struct redirection openmp_offload = {.find = find, .wrapper = wrapper, .missed = missed};
