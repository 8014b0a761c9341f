/* In a program that is linked to PAPI, the high-level regions become perfrt's. */
#include <pthread.h>

#include "base/environment.h"
#include "base/log.h"
#include "base/symbols.h"
#include "markers/fortran_text.h"
#include "markers/life_cycle.h"
#include "markers/likwid/running.h"
#include "markers/perfrt.h"
#include "markers/regions.h"
#include "preload/pass_through.h"

enum { PAPI_OK = 0, PAPI_EINVAL = -1, PAPI_ENOTRUN = -9 };

/* Programs end when PAPI reports an error, so perfrt's own limits must not look like one. */
static int status_of(int result)
{
    return result == -EINVAL ? PAPI_EINVAL : result == -ENOENT ? PAPI_ENOTRUN : PAPI_OK;
}

/* PAPI_library_init() accepts only the version that its library's name has: libpapi.so.7.0. */
static int version_of(const void *function)
{
    struct span rest = span_of(objects_name_of(function)), part;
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
    const int version =
        is_initialised && library_init && thread_init ? version_of(library_init) : 0;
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

DEFINE_STAND_IN(int, PAPI_hl_region_begin, (const char *text), (text), begin(text, TERMINATED))
DEFINE_STAND_IN(int, PAPI_hl_region_end, (const char *text), (text), end(text, TERMINATED))
DEFINE_STAND_IN(int, PAPI_hl_read, (const char *text), (text), read_inside(text, TERMINATED))
/* There is no event set to free for the low-level calls. */
DEFINE_STAND_IN(int, PAPI_hl_stop, (void), (), PAPI_OK)

/* Under each name that a Fortran compiler may give it. */
#define DEFINE_FORTRAN(lower, upper, parameters, arguments, value)                                 \
    DEFINE_STAND_IN(void, lower, parameters, arguments, (void)(*status = (value)))                 \
    DEFINE_STAND_IN(void, lower##_, parameters, arguments, (void)(*status = (value)))              \
    DEFINE_STAND_IN(void, lower##__, parameters, arguments, (void)(*status = (value)))             \
    DEFINE_STAND_IN(void, upper, parameters, arguments, (void)(*status = (value)))

#define DEFINE_FORTRAN_WITH_TEXT(lower, upper, call)                                               \
    DEFINE_FORTRAN(lower, upper, (const char *text, int *status, int size), (text, status, size),  \
                   call(text, fortran_length(text, size)))

DEFINE_FORTRAN_WITH_TEXT(papif_hl_region_begin, PAPIF_HL_REGION_BEGIN, begin)
DEFINE_FORTRAN_WITH_TEXT(papif_hl_region_end, PAPIF_HL_REGION_END, end)
DEFINE_FORTRAN_WITH_TEXT(papif_hl_read, PAPIF_HL_READ, read_inside)
DEFINE_FORTRAN(papif_hl_stop, PAPIF_HL_STOP, (int *status), (status), PAPI_OK)
