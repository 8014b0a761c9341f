/* _Fork() is fork() without its handlers, meant for signal handlers. */
#include <unistd.h>

#include "base/compiler.h"
#include "markers/program_calls.h"
#include "preload/next.h"

/* Younger than the oldest glibc that this builds on. */
EXPORT pid_t bare_fork(void) __asm__("_Fork");

pid_t bare_fork(void)
{
    if (!next()->_Fork) {
        errno = ENOSYS;
        return -1;
    }
    program_fork_begins();
    const pid_t child = next()->_Fork();
    program_fork_ends(child == 0);
    return child;
}
