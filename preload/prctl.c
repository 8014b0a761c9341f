/* The hook learns of seccomp filters, and keeps PR_TASK_PERF_EVENTS_DISABLE from stopping perfrt's
 * counters with the program's. */
#include <stdarg.h>

#include "base/compiler.h"
#include "markers/program_calls.h"
#include "preload/next.h"

EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    const long a = va_arg(rest, long), b = va_arg(rest, long);
    const long c = va_arg(rest, long), d = va_arg(rest, long);
    va_end(rest);
    return program_call_matters(SYS_prctl, option)
               ? (int)program_call(next()->syscall, SYS_prctl, option, a, b, c, d)
               : next()->prctl(option, a, b, c, d);
}
