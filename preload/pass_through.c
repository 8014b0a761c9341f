#include "preload/pass_through.h"

#include <dlfcn.h>

#include "base/symbols.h"
#include "markers/life_cycle.h"

void *pass_through_target(const char *name, void **cache)
{
    if (process_ready())
        return NULL;
    void *target = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (target)
        return target;
    KEEP_ERRNO;
    target = symbols_find(name, cache);
    /* The runtime was on before a fork, and the library leads back here (preload/handles.h). */
    if (target == symbols_find_within(name, cache))
        return NULL;
    /* Its callers are bound to us, so the loader would not keep it for their sake. */
    if (target)
        dlopen(objects_path_of(target), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    __atomic_store_n(cache, target, __ATOMIC_RELAXED);
    return target;
}
