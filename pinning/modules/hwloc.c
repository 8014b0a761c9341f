/* Turns hwloc's tree into the table of pinning/topology.h. */
#include <hwloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/text_file.h"
#include "base/system/environment.h"
#include "base/text/invisible.h"
#include "pinning/topology.h"

/* Plugins are most of hwloc's cost, and only a variable turns them off. hwloc reads it anew
 * whenever no topology exists, so the application's later use is unaffected. */
static int init_without_plugins(hwloc_topology_t *tree, void *(*keep)(size_t))
{
    static const char no_plugins[] = "HWLOC_PLUGINS_PATH=/dev/null";
    char **const original = environ;
    size_t count = 0;
    while (original && original[count])
        count++;
    /* Kept, as another thread may be reading it. */
    char **longer = keep((count + 2) * sizeof *longer + sizeof no_plugins);
    if (!longer)
        return -1;
    longer[0] = memcpy(longer + count + 2, no_plugins, sizeof no_plugins);
    for (size_t i = 0; i < count; i++)
        longer[i + 1] = original[i];
    environ = longer;
    const int result = hwloc_topology_init(tree);
    environ = original;
    return result;
}

static void ask_for_little(hwloc_topology_t tree)
{
    /* Disallowed CPUs stay, so that S1 is the same socket in every cpuset. */
    const unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
    hwloc_topology_set_flags(tree, flags);
#if HWLOC_API_VERSION >= 0x20800
    hwloc_topology_set_flags(tree, flags | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
                                       HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS);
#endif
    /* The x86 component would move the caller to each CPU in turn. */
    hwloc_topology_set_components(tree, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
}

static bool load_synthetic(hwloc_topology_t tree, const char *typed, struct problem *advice)
{
    char *text = strdup(typed);
    if (text)
        text_make_plain(text);
    const bool done =
        text && hwloc_topology_set_synthetic(tree, text) == 0 && hwloc_topology_load(tree) == 0;
    free(text);
    return done ||
           problem_set(advice, "; unset it, or give a description such as 'pack:2 core:4 pu:2'");
}

/* hwloc's own parser takes neither a byte-order mark nor Windows's line ends. */
static bool load_file(hwloc_topology_t tree, const char *path, struct problem *advice)
{
    char *text = text_file_read(path, advice);
    if (!text)
        return problem_set(advice, ": %s%s", advice->text,
                           path[0] == '~' ? "; hwloc knows no ~, so write the whole path" : "");
    const char *start = text + strspn(text, " \t\n");
    const bool done = hwloc_topology_set_xmlbuffer(tree, start, (int)strlen(start) + 1) == 0 &&
                      hwloc_topology_load(tree) == 0;
    free(text);
    return done || problem_set(advice, "; unset it, or give a file that this hwloc's `lstopo "
                                       "FILE.xml` wrote");
}

/* Left to itself, hwloc passes over a bad description and reads this machine. */
static bool load(hwloc_topology_t tree, struct problem *problem)
{
    ask_for_little(tree);
    const char *variable = topology_description_variable();
    if (!variable)
        return hwloc_topology_load(tree) == 0 ||
               problem_set(problem, "hwloc cannot read this machine; list CPUs by number");

    const char *value = environment_get(variable);
    struct problem advice;
    return (strcmp(variable, "HWLOC_XMLFILE") ? load_synthetic : load_file)(tree, value, &advice) ||
           problem_set(problem, "hwloc cannot load %s='%.*s'%s", variable,
                       SPAN_ARGS(span_of(value)), advice.text);
}

static hwloc_obj_t ancestor_or(hwloc_obj_t cpu, hwloc_obj_type_t type, hwloc_obj_t otherwise)
{
    for (hwloc_obj_t object = cpu; object; object = object->parent)
        if (object->type == type)
            return object;
    return otherwise;
}

static hwloc_obj_t last_cache_or(hwloc_obj_t cpu, hwloc_obj_t otherwise)
{
    for (hwloc_obj_t object = cpu; object; object = object->parent)
        if (hwloc_obj_type_is_dcache(object->type))
            otherwise = object;
    return otherwise;
}

/* Of several equally near, the first: hwloc puts ordinary memory before HBM and the like. */
static hwloc_obj_t nearest_memory(hwloc_obj_t object)
{
    while (object && !object->memory_first_child)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    return object;
}

static void read_core_kind(hwloc_topology_t tree, hwloc_obj_t pu, struct topology_cpu *cpu)
{
    cpu->core_kind = cpu->core_rank = cpu->most_mhz = 0;
#if HWLOC_API_VERSION >= 0x20400
    int efficiency = -1;
    unsigned count = 0;
    struct hwloc_info_s *facts = NULL;
    const int kind = hwloc_cpukinds_get_by_cpuset(tree, pu->cpuset, 0);
    if (kind >= 0)
        hwloc_cpukinds_get_info(tree, (unsigned)kind, NULL, &efficiency, &count, &facts, 0);
    const int kinds = hwloc_cpukinds_get_nr(tree, 0);
    const bool ranked = efficiency >= 0 && kinds > 1;
    cpu->core_kind = (uint16_t)(kind < 0 ? kinds : ranked ? kinds - 1 - kind : kind);
    cpu->core_rank = ranked ? cpu->core_kind + 1 : 0;
    for (unsigned i = 0; i < count; i++)
        if (!strcmp(facts[i].name, "FrequencyMaxMHz"))
            cpu->most_mhz = (uint16_t)strtoul(facts[i].value, NULL, 10);
#else
    (void)tree, (void)pu;
#endif
}

/* Numbers objects as they are first met. One object can stand for several kinds of domain. */
struct numbering {
    uint16_t plus_one[DOMAIN_KINDS];
};

static uint16_t domain_of(hwloc_obj_t object, enum domain_kind kind, struct topology *topology,
                          struct numbering **unused)
{
    if (!object)
        return NO_DOMAIN;
    if (!object->userdata)
        object->userdata = (*unused)++;
    struct numbering *numbering = object->userdata;
    if (!numbering->plus_one[kind])
        numbering->plus_one[kind] = (uint16_t)++topology->domain_count[kind];
    return numbering->plus_one[kind] - 1;
}

static void list_cpus(hwloc_topology_t tree, struct topology *topology, struct numbering *unused)
{
    hwloc_obj_t root = hwloc_get_root_obj(tree), last_core = NULL;
    for (hwloc_obj_t pu = NULL; (pu = hwloc_get_next_obj_by_type(tree, HWLOC_OBJ_PU, pu));) {
        if (pu->os_index >= CPUSET_MAX_CPUS || topology->cpu_count == CPUSET_MAX_CPUS)
            continue;
        hwloc_obj_t core = ancestor_or(pu, HWLOC_OBJ_CORE, pu);
        hwloc_obj_t socket = ancestor_or(pu, HWLOC_OBJ_PACKAGE, root);
        const hwloc_obj_t holders[DOMAIN_KINDS] = {
            [DOMAIN_NODE] = root,
            [DOMAIN_SOCKET] = socket,
            [DOMAIN_DIE] = ancestor_or(pu, HWLOC_OBJ_DIE, socket),
            [DOMAIN_CACHE] = last_cache_or(pu, socket),
            [DOMAIN_NUMA] = nearest_memory(pu),
        };
        topology->core_count += core != last_core;
        last_core = core;

        struct topology_cpu *cpu = &topology->cpus[topology->cpu_count++];
        cpu->number = (uint16_t)pu->os_index;
        cpu->core = (uint16_t)(topology->core_count - 1);
        read_core_kind(tree, pu, cpu);
        if (cpu->core_kind >= topology->core_kinds)
            topology->core_kinds = cpu->core_kind + 1u;
        for (enum domain_kind kind = 0; kind < DOMAIN_KINDS; kind++)
            cpu->domain[kind] = domain_of(holders[kind], kind, topology, &unused);
        if (hwloc_bitmap_isset(hwloc_topology_get_allowed_cpuset(tree), pu->os_index))
            cpuset_add(&topology->allowed, pu->os_index);
    }
}

static void list_memories(hwloc_topology_t tree, struct topology *topology)
{
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(tree, HWLOC_OBJ_NUMANODE, node));) {
        const struct numbering *numbering = node->userdata;
        topology->memories[topology->memory_count++] = (struct topology_memory){
            node->os_index, numbering ? numbering->plus_one[DOMAIN_NUMA] - 1 : NO_DOMAIN,
            node->attr->numanode.local_memory};
    }
}

static void count_cache(struct topology *topology, uint32_t level, uint64_t bytes)
{
    uint32_t i = 0;
    while (i < topology->cache_count &&
           (topology->caches[i].level != level || topology->caches[i].bytes != bytes))
        i++;
    if (i == TOPOLOGY_MAX_CACHES)
        return;
    if (i == topology->cache_count)
        topology->caches[topology->cache_count++] = (struct topology_cache){level, 0, bytes};
    topology->caches[i].count++;
}

static void list_caches(hwloc_topology_t tree, struct topology *topology)
{
    for (int depth = hwloc_topology_get_depth(tree) - 1; depth >= 0; depth--)
        for (hwloc_obj_t cache = NULL; (cache = hwloc_get_next_obj_by_depth(tree, depth, cache));)
            if (hwloc_obj_type_is_dcache(cache->type))
                count_cache(topology, cache->attr->cache.depth, cache->attr->cache.size);
}

static void name_device(hwloc_obj_t object, struct topology_device *device)
{
    for (hwloc_obj_t child = object->io_first_child; child; child = child->next_sibling) {
        const char *nvidia = hwloc_obj_get_info_by_name(child, "NVIDIAUUID");
        const char *amd = hwloc_obj_get_info_by_name(child, "AMDUUID");
        if (nvidia || amd)
            snprintf(device->uuid, sizeof device->uuid, nvidia ? "%s" : "GPU-%s",
                     nvidia ? nvidia : amd);
        if (child->name && !device->name[0])
            snprintf(device->name, sizeof device->name, "%s", child->name);
    }
}

/* By PCI function, so one with several OS devices counts once, and no plugin is needed. */
static bool list_devices(hwloc_topology_t tree, struct topology *topology, void *(*keep)(size_t),
                         struct problem *problem)
{
    const size_t most = (size_t)hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_PCI_DEVICE) + 1;
    topology->gpus = keep(MOST_GPUS * sizeof *topology->gpus);
    topology->cards = keep(most * sizeof *topology->cards);
    if (!topology->gpus || !topology->cards)
        return problem_set(problem, "there is no memory for the topology");
    for (hwloc_obj_t object = NULL; (object = hwloc_get_next_pcidev(tree, object));) {
        const struct hwloc_pcidev_attr_s *pci = &object->attr->pcidev;
        struct topology_device device = {
            .address = pci_address(pci->domain, pci->bus, pci->dev, pci->func),
            .vendor = pci->vendor_id,
            .model = pci->device_id};
        hwloc_const_cpuset_t near = hwloc_get_non_io_ancestor_obj(tree, object)->cpuset;
        for (uint32_t i = 0; i < topology->cpu_count; i++)
            if (hwloc_bitmap_isset(near, topology->cpus[i].number))
                cpuset_add(&device.near, topology->cpus[i].number);
        name_device(object, &device);
        if (device_is_network_card(pci->class_id))
            devices_insert(topology->cards, &topology->card_count, &device);
        if (!device_is_gpu(&device, pci->class_id))
            continue;
        if (topology->gpu_count == MOST_GPUS)
            return problem_set(problem, "this machine has more than %d GPUs", MOST_GPUS);
        devices_insert(topology->gpus, &topology->gpu_count, &device);
    }
    return true;
}

static bool tabulate(hwloc_topology_t tree, struct topology *topology, void *(*keep)(size_t),
                     struct problem *problem)
{
    const size_t cpus = (size_t)hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_PU);
    const size_t memories = (size_t)hwloc_get_nbobjs_by_type(tree, HWLOC_OBJ_NUMANODE);
    struct numbering *numberings = keep(cpus * DOMAIN_KINDS * sizeof *numberings);
    topology->cpus = keep(cpus * sizeof *topology->cpus);
    topology->memories = keep(memories * sizeof *topology->memories);
    if (!numberings || !topology->cpus || !topology->memories)
        return problem_set(problem, "there is no memory for the topology");
    topology->described = !hwloc_topology_is_thissystem(tree);
    list_cpus(tree, topology, numberings);
    list_memories(tree, topology);
    list_caches(tree, topology);
    return !topology->has_devices || list_devices(tree, topology, keep, problem);
}

static bool read_topology(struct topology *topology, void *(*keep)(size_t), struct problem *problem)
{
    /* The application's own hwloc comes first in symbol look-up. */
    if (hwloc_get_api_version() >> 16 != HWLOC_API_VERSION >> 16)
        return problem_set(problem,
                           "the program has hwloc %u, and perfrt was built for %u; start it with "
                           "`perfrt run`, or list CPUs by number",
                           hwloc_get_api_version() >> 16, HWLOC_API_VERSION >> 16);
    hwloc_topology_t tree;
    if (init_without_plugins(&tree, keep) != 0)
        return problem_set(problem, "there is no memory for the topology");
    if (topology->has_devices)
        hwloc_topology_set_io_types_filter(tree, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    const bool done = load(tree, problem) && tabulate(tree, topology, keep, problem);
    hwloc_topology_destroy(tree);
    return done;
}

EXPORT const struct topology_module perfrt_module_hwloc = {read_topology};
