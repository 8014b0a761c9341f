/* In a program that uses PAPI, the high-level regions become perfrt's. */
#include <pthread.h>

#include "base/elf/symbols.h"
#include "base/settings/log.h"
#include "base/system/environment.h"
#include "markers/fortran_text.h"
#include "markers/life_cycle.h"
#include "markers/likwid/running.h"
#include "markers/perfrt.h"
#include "markers/regions.h"
#include "preload/handles.h"

enum { PAPI_OK = 0, PAPI_EINVAL = -1, PAPI_ENOTRUN = -9 };

/* Programs end when PAPI reports an error, so perfrt's own limits must not look like one. */
static int status_of(int result)
{
    return result == -EINVAL ? PAPI_EINVAL : result == -ENOENT ? PAPI_ENOTRUN : PAPI_OK;
}

/* PAPI_library_init() accepts only the version that its library's name has: libpapi.so.7.0. A
 * result other than 0 ends dl_iterate_phdr(), which returns it. */
static int version_if_holder(object *loaded, size_t size, void *function)
{
    (void)size;
    if (!object_holds(loaded, function))
        return 0;
    struct span rest = span_of(symbols_soname_of(loaded)), part;
    uint64_t major, minor;
    return span_skip(&rest, "libpapi.so.") && span_next(&rest, '.', &part) &&
                   span_to_number(part, 10, &major) && span_next(&rest, '.', &part) &&
                   span_to_number(part, 10, &minor)
               ? (int)(major << 24 | minor << 16)
               : 0;
}

/* PAPI's own first region does this, and a program's low-level calls may rely on it. */
static void initialise_papi(void)
{
    int (*const is_initialised)(void) = symbols_find("PAPI_is_initialized", &process);
    int (*const library_init)(int) = symbols_find("PAPI_library_init", &process);
    int (*const thread_init)(pthread_t(*)(void)) = symbols_find("PAPI_thread_init", &process);
    const int version = is_initialised && library_init && thread_init
                            ? dl_iterate_phdr(version_if_holder, (void *)library_init)
                            : 0;
    if (version && !is_initialised() && library_init(version) == version)
        thread_init(pthread_self);
}

static void warn_of_events(void)
{
    const struct span wanted = span_trim(span_of(environment_get("PAPI_EVENTS")));
    if (!wanted.length || process.header->rank > 0)
        return;
    const struct event_list *list = &process.plan.list;
    char counted[256] = "time";
    for (uint32_t i = 0; i < list->count; i++)
        if (list->events[i].source != SOURCE_NONE)
            text_append(counted, sizeof counted, ", %s", list->events[i].name);
    log_warn("PAPI_EVENTS=%.*s is not used: PAPI's regions are perfrt's here, and count %s; choose "
             "events with PERFRT_EVENTS or PERFRT_GROUP",
             SPAN_ARGS(wanted), counted);
}

static bool prepared;

static COLD void prepare(void)
{
    KEEP_ERRNO;
    if (!process_ready() || __atomic_exchange_n(&prepared, true, __ATOMIC_RELAXED))
        return;
    warn_of_events();
    initialise_papi();
}

ALWAYS_INLINE int begin(const char *text, size_t length)
{
    if (unlikely(!__atomic_load_n(&prepared, __ATOMIC_RELAXED)))
        prepare();
    return status_of(length == TERMINATED ? perfrt_begin(text) : perfrt_begin_n(text, length));
}

ALWAYS_INLINE int end(const char *text, size_t length)
{
    return status_of(length == TERMINATED ? perfrt_end(text) : perfrt_end_n(text, length));
}

static int read_inside(const char *text, size_t length)
{
    if (!process_ready())
        return PAPI_OK;
    log_warn_once("PAPI_hl_read keeps no reading, as a region has only totals; for a part of it, "
                  "nest another region");
    /* Past one of perfrt's limits, a region may have begun without a trace. */
    return running_has(text, length) || process.header->dropped_calls ? PAPI_OK : PAPI_ENOTRUN;
}

/* Under each name that a Fortran compiler may give it. */
#define FORTRAN(X, lower, upper, parameters, arguments, value)                                     \
    X(void, lower, parameters, arguments, (void)(*status = (value)))                               \
    X(void, lower##_, parameters, arguments, (void)(*status = (value)))                            \
    X(void, lower##__, parameters, arguments, (void)(*status = (value)))                           \
    X(void, upper, parameters, arguments, (void)(*status = (value)))

#define WITH_TEXT(X, name, lower, upper, call)                                                     \
    X(int, name, (const char *text), (text), call(text, TERMINATED))                               \
    FORTRAN(X, lower, upper, (const char *text, int *status, int size), (text, status, size),      \
            call(text, fortran_length(text, size)))

/* PAPI_hl_stop has no event set to free for the low-level calls. */
#define PAPI_ENTRIES(X)                                                                            \
    WITH_TEXT(X, PAPI_hl_region_begin, papif_hl_region_begin, PAPIF_HL_REGION_BEGIN, begin)        \
    WITH_TEXT(X, PAPI_hl_region_end, papif_hl_region_end, PAPIF_HL_REGION_END, end)                \
    WITH_TEXT(X, PAPI_hl_read, papif_hl_read, PAPIF_HL_READ, read_inside)                          \
    X(int, PAPI_hl_stop, (void), (), PAPI_OK)                                                      \
    FORTRAN(X, papif_hl_stop, PAPIF_HL_STOP, (int *status), (status), PAPI_OK)

PAPI_ENTRIES(DEFINE_STAND_IN)

void papi_each_stand_in(stand_in_visitor *visit, void *context)
{
    PAPI_ENTRIES(VISIT_STAND_IN)
}
