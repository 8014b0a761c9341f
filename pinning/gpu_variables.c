#include "pinning/gpus.h"

#include <string.h>

#include "base/system/environment.h"
#include "base/system/memory.h"

#define INTEL_HIERARCHY "ZE_FLAT_DEVICE_HIERARCHY"

static const struct vendor {
    uint16_t id;
    const char *variable;
    const char *order, *by_bus; /* makes indices follow the PCI bus */
} vendors[] = {
    {VENDOR_NVIDIA, "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "PCI_BUS_ID"},
    {VENDOR_AMD, "ROCR_VISIBLE_DEVICES", NULL, NULL},
    {VENDOR_INTEL, "ZE_AFFINITY_MASK", "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1"},
};

/* The first that is set counts among what ROCR_VISIBLE_DEVICES has left. */
static const char *const above_rocr[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                         "GPU_DEVICE_ORDINAL"};

/* After gpus_keep_variables(), they stand in for the environment, which the program may change. */
static struct {
    const char *name, *value;
} kept[2 * COUNT_OF(vendors) + COUNT_OF(above_rocr) + 1];
static uint32_t kept_count;

static const char *value_of(const char *name)
{
    for (uint32_t i = 0; i < kept_count; i++)
        if (!strcmp(kept[i].name, name))
            return kept[i].value;
    return environment_get(name);
}

static bool a_variable_is_set(void)
{
    for (size_t i = 0; i < COUNT_OF(vendors); i++)
        if (value_of(vendors[i].variable))
            return true;
    return value_of(above_rocr[0]);
}

static void keep_variable(const char *name)
{
    const char *value = environment_get(name);
    kept[kept_count].name = name;
    kept[kept_count++].value = value ? memory_keep_text(span_of(value)) : NULL;
}

static bool has_value(const char *name, const char *value)
{
    const char *now = value_of(name);
    return now && !strcmp(now, value);
}

/* Its position, or `count` if the word names none or several. */
static uint32_t find_by_uuid(const struct gpu_list *list, struct span word)
{
    uint32_t found = list->count, matches = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (word.length < GPU_UUID_SIZE &&
            spans_match((struct span){list->items[i].uuid, word.length}, word)) {
            found = i;
            matches++;
        }
    return matches == 1 ? found : list->count;
}

bool gpu_list_filter(struct gpu_list *list, struct span value, struct problem *problem)
{
    const struct gpu_list all = *list;
    uint64_t taken = 0;
    list->count = 0;
    for (struct span word; span_next(&value, ',', &word);) {
        struct span rest = word;
        const bool by_uuid = span_skip(&rest, "GPU-");
        uint64_t at = all.count;
        if (span_skip(&rest, "MIG-") || (word.length && memchr(word.at, '.', word.length)))
            return problem_set(problem, "'%.*s' is a part of a GPU, which perfrt cannot share out",
                               SPAN_ARGS(word));
        if (by_uuid && (at = find_by_uuid(&all, word)) == all.count)
            return problem_set(problem, "the driver does not tell which GPU '%.*s' is",
                               SPAN_ARGS(word));
        /* The vendors' libraries stop at the first entry that names nothing. */
        if ((!by_uuid && !span_to_number(word, 10, &at)) || at >= all.count)
            break;
        if (taken >> at & 1)
            return problem_set(problem, "it names a GPU twice");
        taken |= UINT64_C(1) << at;
        list->items[list->count] = all.items[at];
        list->items[list->count++].by_uuid |= by_uuid;
    }
    return true;
}

/* Of the Data Center GPU Max, each tile takes a number unless the hierarchy is COMPOSITE. */
static bool has_tiles(const struct gpu_list *list)
{
    for (uint32_t i = 0; list->vendor == VENDOR_INTEL && i < list->count; i++)
        if (list->items[i].device->model >> 8 == 0x0b)
            return true;
    return false;
}

/* Unasked, a library puts the fastest first; equal ones stay in the order of the bus. */
static bool indices_are_known(const struct vendor *vendor, const struct gpu_list *list)
{
    if (!vendor->order || has_value(vendor->order, vendor->by_bus))
        return true;
    for (uint32_t i = 1; i < list->count; i++)
        if (list->items[i].device->model != list->items[0].device->model)
            return false;
    return true;
}

static bool apply(const char *name, bool knows_indices, struct gpu_list *list,
                  struct problem *problem)
{
    const struct span value = span_of(value_of(name));
    bool done = gpu_list_filter(list, value, problem);
    for (uint32_t i = 0; done && !knows_indices && i < list->count; i++)
        done = list->items[i].by_uuid ||
               problem_set(problem, "the GPUs differ, so their numbers need not follow the PCI "
                                    "bus; set CUDA_DEVICE_ORDER=PCI_BUS_ID, or for Intel's "
                                    "ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
    if (done && list->count)
        return true;
    problem_set(problem, "%s is '%.*s': %s", name, (int)(value.length < 200 ? value.length : 200),
                value_of(name), done ? "that leaves this process no GPU" : problem->text);
    return done;
}

/* An empty list is no failure, but `problem` then says what has emptied it. */
static bool apply_variables(const struct vendor *vendor, struct gpu_list *list,
                            struct problem *problem)
{
    const char *value = value_of(vendor->variable);
    if (value && !*value && vendor->id == VENDOR_INTEL) /* Level Zero takes that for unset */
        value = NULL;
    if (has_tiles(list) && (value || value_of(INTEL_HIERARCHY)) &&
        !has_value(INTEL_HIERARCHY, "COMPOSITE"))
        return problem_set(problem, "Intel's numbers may stand for tiles here; set " INTEL_HIERARCHY
                                    "=COMPOSITE");
    if (value && !apply(vendor->variable, indices_are_known(vendor, list), list, problem))
        return false;
    for (size_t i = 0; vendor->id == VENDOR_AMD && list->count && i < COUNT_OF(above_rocr); i++)
        /* Slurm can give all of them the same list, and means it once. */
        if (value_of(above_rocr[i]))
            return (value && has_value(above_rocr[i], value)) ||
                   apply(above_rocr[i], true, list, problem);
    return true;
}

bool gpus_visible(const struct topology *topology, struct gpu_list *list, struct problem *problem)
{
    struct gpu_list found;
    list->count = 0;
    problem_set(problem, "%s",
                topology->gpu_count
                    ? "this process may open none of this machine's GPUs; ask the batch system or "
                      "the container engine for some, and check that their driver is loaded"
                    : "this machine has no GPU; `perfrt topology` shows what it has");
    for (const struct vendor *vendor = vendors; vendor < vendors + COUNT_OF(vendors); vendor++) {
        if (!gpus_of_driver(topology, vendor->id, &found, problem) ||
            (found.count && !apply_variables(vendor, &found, problem)))
            return false;
        for (uint32_t i = 0; i < found.count; i++) {
            if (!found.items[i].device)
                continue;
            if (list->count && list->vendor != vendor->id)
                return problem_set(
                    problem, "there are GPUs of %s and of %s; hide one vendor's, as with %s=-1",
                    gpu_vendor_name(list->vendor), gpu_vendor_name(vendor->id), vendor->variable);
            list->vendor = vendor->id;
            list->items[list->count++] = found.items[i];
        }
    }
    return list->count > 0;
}

void gpus_export(const struct gpu_list *list, bool prefer_uuids,
                 void (*set)(const char *name, const char *value, void *context), void *context)
{
    char names[MOST_GPUS * GPU_UUID_SIZE] = "", from_zero[MOST_GPUS * sizeof "63"] = "";
    const struct vendor *vendor = vendors;
    while (vendor->id != list->vendor)
        vendor++;
    for (uint32_t i = 0; i < list->count; i++) {
        const struct gpu_entry *entry = &list->items[i];
        if (entry->by_uuid || (prefer_uuids && entry->uuid[0]))
            text_append(names, sizeof names, "%s%s", i ? "," : "", entry->uuid);
        else
            text_append(names, sizeof names, "%s%u", i ? "," : "", entry->index);
        text_append(from_zero, sizeof from_zero, "%s%u", i ? "," : "", i);
    }
    set(vendor->variable, names, context);
    if (vendor->order)
        set(vendor->order, vendor->by_bus, context);
    if (has_tiles(list))
        set(INTEL_HIERARCHY, "COMPOSITE", context);
    for (size_t i = 0; vendor->id == VENDOR_AMD && i < COUNT_OF(above_rocr); i++)
        if (value_of(above_rocr[i]))
            set(above_rocr[i], from_zero, context);
}

/* A description can put a GPU at one cache, but the rest of that NUMA node is not far from it. */
static void widen_to_numa_nodes(const struct topology *topology, struct cpuset *near)
{
    const struct topology_cpu *cpus = topology->cpus;
    struct cpuset nodes = {0};
    for (uint32_t i = 0; i < topology->cpu_count; i++)
        if (cpuset_has(near, cpus[i].number))
            cpuset_add(&nodes, cpus[i].domain[DOMAIN_NUMA]);
    for (uint32_t i = 0; i < topology->cpu_count; i++)
        if (cpuset_has(&nodes, cpus[i].domain[DOMAIN_NUMA]))
            cpuset_add(near, cpus[i].number);
}

static const struct topology *other_machine;

bool gpus_keep_variables(void)
{
    if (!a_variable_is_set())
        return false;
    for (const struct vendor *vendor = vendors; vendor < vendors + COUNT_OF(vendors); vendor++) {
        keep_variable(vendor->variable);
        if (vendor->order)
            keep_variable(vendor->order);
    }
    for (size_t i = 0; i < COUNT_OF(above_rocr); i++)
        keep_variable(above_rocr[i]);
    keep_variable(INTEL_HIERARCHY);
    /* Later it may not be safe to load hwloc. */
    if (topology_description_variable() && !has_value("HWLOC_THISSYSTEM", "1"))
        other_machine = topology_get_with_devices(&(struct problem){0});
    return true;
}

const char *gpus_describe(void)
{
    struct topology few = {0};
    struct problem ignored;
    gpus_find_quickly(&few);
    const struct topology *topology = few.gpu_count ? &few : other_machine;
    struct gpu_list *list = topology && topology->gpu_count ? memory_keep(sizeof *list) : NULL;
    if (!list || !gpus_visible(topology, list, &ignored))
        return NULL;

    struct cpuset near = {0};
    for (uint32_t i = 0; i < list->count; i++)
        cpuset_unite(&near, &list->items[i].device->near);
    widen_to_numa_nodes(topology, &near);
    const size_t size =
        4 + list->count * sizeof "63,ffffffff:ff:1f.7" + cpuset_count(&near) * sizeof "8191";
    char *text = memory_keep(size);
    if (!text)
        return NULL;
    for (uint32_t i = 0; i < list->count; i++)
        text_append(text, size, "%s%u", i ? "," : "", list->items[i].number);
    for (uint32_t i = 0; i < list->count; i++)
        text_append(text, size, "%c" PCI_FORMAT, i ? ',' : ' ',
                    PCI_ARGS(list->items[i].device->address));
    text_append(text, size, " ");
    cpuset_format(&near, text + strlen(text), size - strlen(text));
    return text;
}
