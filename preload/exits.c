/* The ways out of a process that run no destructor. */
#include <stdlib.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/system/sys.h"
#include "markers/life_cycle.h"
#include "markers/observer_link.h"
#include "preload/next.h"

EXPORT void _exit(int status)
{
    process_exit(status & 0xff);
    observer_note_exit(status & 0xff);
    next()->_exit(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT void quick_exit(int status)
{
    process_exit(status & 0xff);
    next()->quick_exit(status);
    __builtin_unreachable();
}

/* The caller ends inside the C library, unless the fork fails. */
EXPORT int daemon(int keep_directory, int keep_descriptors)
{
    const int32_t caller = process_id();
    process_exit(0);
    const int result = next()->daemon(keep_directory, keep_descriptors);
    if (process_id() == caller)
        process_resume();
    return result;
}
