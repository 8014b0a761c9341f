#include "pinning/topology.h"

#include "base/loading/module.h"
#include "base/system/environment.h"
#include "base/system/memory.h"

const char *topology_description_variable(void)
{
    static const char *const names[] = {"HWLOC_SYNTHETIC", "HWLOC_XMLFILE"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (span_trim(span_of(environment_get(names[i]))).length)
            return names[i];
    return NULL;
}

static bool wants_devices;

void topology_want_devices(void)
{
    wants_devices = true;
}

const struct topology *topology_get_with_devices(struct problem *problem)
{
    topology_want_devices();
    return topology_get(problem);
}

const struct topology *topology_get(struct problem *problem)
{
    static struct topology topology;
    static bool loaded;
    struct module module;
    loaded &= topology.has_devices == wants_devices;
    if (!loaded && module_open(&module, "hwloc", problem)) {
        KEEP_ERRNO;
        const struct topology_module *hwloc = module.entry;
        topology = (struct topology){.has_devices = wants_devices};
        loaded = hwloc->read(&topology, memory_keep, problem);
        module_close(&module);
    }
    return loaded ? &topology : NULL;
}
