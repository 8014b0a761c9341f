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

static bool wants_devices, wants_sharing;

void topology_want_sharing(void)
{
    wants_sharing = true;
}

void topology_want_devices(void)
{
    wants_devices = true;
}

const struct topology *topology_get_with_devices(struct problem *problem)
{
    topology_want_devices();
    return topology_get(problem);
}

static bool read_with_hwloc(struct topology *topology, struct problem *problem)
{
    struct module module;
    if (!module_open(&module, "hwloc", problem))
        return false;
    KEEP_ERRNO;
    const struct topology_module *hwloc = module.entry;
    const bool is_read = hwloc->read(topology, memory_keep, problem);
    module_close(&module);
    return is_read;
}

const struct topology *topology_get(struct problem *problem)
{
    static struct topology topology;
    static bool loaded;
    if (loaded && topology.has_devices == wants_devices)
        return &topology;
    topology = (struct topology){.has_devices = wants_devices};
    /* A description is quick to read, and its file may be edited. */
    loaded = wants_sharing && !topology_description_variable()
                 ? topology_read_shared(&topology, read_with_hwloc, problem)
                 : read_with_hwloc(&topology, problem);
    return loaded ? &topology : NULL;
}
