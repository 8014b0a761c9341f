/* The kernel counts a helper process among the program's children, with the program's own memory.
 */
#include <sys/resource.h>

#include "base/system/helper_process.h"
#include "base/system/lock.h"
#include "markers/life_cycle.h"
#include "preload/next.h"

/* C libraries differ in the type of `who`. */
EXPORT int get_usage(int who, struct rusage *usage) __asm__("getrusage");

int get_usage(int who, struct rusage *usage)
{
    if (who != RUSAGE_CHILDREN || !process_is_running())
        return next()->getrusage(who, usage);
    LOCKED;
    const int result = next()->getrusage(who, usage);
    if (result == 0)
        helper_processes_leave_out(usage);
    return result;
}
