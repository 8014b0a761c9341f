/* The other ranks on this host, found as the children of the launcher's daemon. */
#pragma once

#include "base/cpuset.h"

struct neighbours {
    int32_t count;   /* with this rank; 0 if the daemon cannot be seen */
    int32_t earlier; /* those that started before this one */
    bool starting;   /* the daemon is at work, or a child is still a copy of it */
    bool cpus_taken; /* one of those is confined to some of the CPUs that were asked about */
};

/* `cpus` may be null. */
struct neighbours launcher_find_neighbours(const struct cpuset *cpus);

/* Their count, once the daemon has started them all. That is when it sleeps and no child is on its
 * way to exec, if it starts them one after the other as Flux's shell does. */
int32_t launcher_count_neighbours(void);
