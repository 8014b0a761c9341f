#include "markers/bare_fork.h"

#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/elf/symbols.h"
#include "base/loading/import_entry.h"
#include "markers/instance.h"
#include "markers/program_calls.h"

typedef pid_t forker(void);

/* Null before glibc 2.34. A plug-in comes after the C library. */
static forker *next_fork(void)
{
    static forker *known;
    forker *found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (found)
        return found;
    KEEP_ERRNO;
    const void *in_libc;
    if (!(found = symbols_find("_Fork", &known)) &&
        (in_libc = symbols_find("__errno_location", NULL)))
        found = symbols_find_within("_Fork", in_libc);
    __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    return found;
}

/* A signal handler cannot look for it. */
static __attribute__((constructor(101))) void find_next_fork(void)
{
    next_fork();
}

static pid_t hook(void)
{
    forker *const next = next_fork();
    if (!next) {
        errno = ENOSYS;
        return -1;
    }
    if (other_instance())
        return next();
    program_fork_begins();
    const pid_t child = next();
    program_fork_ends(child == 0);
    return child;
}

EXPORT pid_t bare_fork(void) __asm__("_Fork") __attribute__((weak, alias("hook")));

static void redirect(const struct import *import, void *loaded)
{
    if (!strcmp(import->name, "_Fork"))
        imports_write(loaded, import->entry, hook);
}

static int visit_holder(object *loaded, size_t size, void *address)
{
    (void)size;
    if (!object_holds(loaded, address))
        return 0;
    symbols_each_reference(loaded, redirect, loaded);
    return 1;
}

void bare_fork_redirect_own_import(void)
{
    static char own;
    if (next_fork())
        objects_visit_holder(&own, visit_holder, &own);
}
