/* Calls for which the C library starts threads past pthread_create(). They would all inherit the
 * caller's one CPU. The types are opaque here, since libraries differ in their declarations. */
#include <errno.h>

#include "base/compiler.h"
#include "base/elf/symbols.h"
#include "markers/process_io.h"
#include "preload/children.h"

/* Before glibc 2.34 they lie in librt, which a plug-in may bring. */
static void *original(const char *name, void *_Atomic *known)
{
    void *function = *known;
    if (!function)
        *known = function = symbols_find(name, known);
    return function;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): declarators and argument lists */
#define DEFINE_HOOK(name, parameters, arguments)                                                   \
    EXPORT int name parameters;                                                                    \
    int name parameters                                                                            \
    {                                                                                              \
        static void *_Atomic known;                                                                \
        __typeof__(name) *const function = original(#name, &known);                                \
        process_io_expect_unseen_threads();                                                        \
        if (function)                                                                              \
            return ON_WHOLE_LIST(OFFSPRING_THREAD, function arguments);                            \
        errno = ENOSYS;                                                                            \
        return -1;                                                                                 \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_HOOKS(name, parameters, arguments)                                                  \
    DEFINE_HOOK(name, parameters, arguments)                                                       \
    DEFINE_HOOK(name##64, parameters, arguments)

DEFINE_HOOK(timer_create, (int clock, void *event, void *timer), (clock, event, timer))
DEFINE_HOOK(mq_notify, (int queue, const void *event), (queue, event))
DEFINE_HOOKS(aio_read, (void *request), (request))
DEFINE_HOOKS(aio_write, (void *request), (request))
DEFINE_HOOKS(aio_fsync, (int operation, void *request), (operation, request))
DEFINE_HOOKS(lio_listio, (int mode, void *requests, int count, void *event),
             (mode, requests, count, event))
