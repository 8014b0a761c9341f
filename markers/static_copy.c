/* Only in the static marker library, which may be part of a plug-in. */
#include "markers/bare_fork.h"
#include "markers/instance.h"

/* The first marker may come from a destructor, when it is too late to keep a plug-in loaded. */
static __attribute__((constructor(101))) void choose_instance_at_load(void)
{
    if (!other_instance())
        bare_fork_redirect_own_import();
}
