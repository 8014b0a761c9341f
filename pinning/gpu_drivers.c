#include "pinning/gpus.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/machine/machine.h"
#include "base/settings/settings.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

#define PCI_DIRECTORY "/sys/bus/pci/devices/" PCI_FORMAT
#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"

/* A device cgroup refuses this as it does open(), which would wake the GPU. */
static bool may_open(const char *prefix, uint64_t minor)
{
    char path[SYSROOT_PATH_SIZE];
    return sysroot_path(path, "/dev/%s%" PRIu64, prefix, minor) &&
           sys(faccessat, AT_FDCWD, path, R_OK | W_OK) == 0;
}

static struct gpu_entry *add(struct gpu_list *list, const struct topology *topology,
                             const struct topology_device *device)
{
    struct gpu_entry *entry = &list->items[list->count];
    *entry = (struct gpu_entry){.device = device, .index = list->count++};
    if (device) {
        entry->number = (uint32_t)(device - topology->gpus);
        memcpy(entry->uuid, device->uuid, sizeof entry->uuid);
    }
    return entry;
}

/* The minor numbers need not follow the order on the bus. */
static void add_nvidia(struct gpu_list *list, const struct topology *topology,
                       const struct topology_device *device)
{
    char text[1024];
    uint64_t minor;
    if (!sysroot_read(text, sizeof text, "/proc/driver/nvidia/gpus/" PCI_FORMAT "/information",
                      PCI_ARGS(device->address)) ||
        !text_number_after(text, "Device Minor:", &minor) || !may_open("nvidia", minor))
        return;
    struct gpu_entry *entry = add(list, topology, device);
    const char *uuid = strstr(text, "GPU-");
    /* It has question marks until the GPU was first used. */
    if (uuid && uuid[4] != '?' && !entry->uuid[0])
        text_append(entry->uuid, sizeof entry->uuid, "%.*s", (int)strcspn(uuid, " \n"), uuid);
}

static void try_render_node(const char *name, void *usable)
{
    uint64_t minor;
    if (name_is_numbered(name, "renderD", &minor) && may_open("dri/renderD", minor))
        *(bool *)usable = true;
}

static void add_intel(struct gpu_list *list, const struct topology *topology,
                      const struct topology_device *device)
{
    char directory[64] = "";
    bool usable = false;
    text_append(directory, sizeof directory, PCI_DIRECTORY "/drm", PCI_ARGS(device->address));
    sysroot_each(directory, try_render_node, &usable);
    if (usable)
        add(list, topology, device);
}

static void count_node(const char *name, void *count)
{
    (void)name;
    ++*(uint32_t *)count;
}

/* ROCm follows the kernel's nodes, which need not follow the bus. */
static bool list_amd(const struct topology *topology, struct gpu_list *list,
                     struct problem *problem)
{
    uint32_t nodes = 0;
    uint64_t seen = 0;
    sysroot_each(KFD_NODES, count_node, &nodes);
    for (uint32_t node = 0; node < nodes && list->count < MOST_GPUS; node++) {
        char text[2048];
        uint64_t units, minor, location, domain = 0, id;
        if (!sysroot_read(text, sizeof text, KFD_NODES "/%u/properties", node) ||
            !text_number_after(text, "simd_count", &units) || !units ||
            !text_number_after(text, "location_id", &location) ||
            !text_number_after(text, "drm_render_minor", &minor) || !may_open("dri/renderD", minor))
            continue;
        text_number_after(text, "\ndomain", &domain);
        /* A partition has its number in place of the PCI function. */
        const struct topology_device *device = NULL;
        const uint64_t address = domain << 16 | location;
        for (uint32_t i = 0; i < topology->gpu_count; i++)
            if (topology->gpus[i].address >> 3 == address >> 3 &&
                topology->gpus[i].address <= address)
                device = &topology->gpus[i];
        struct gpu_entry *entry = add(list, topology, device);
        if (!device)
            continue;
        if (seen >> entry->number & 1)
            return problem_set(problem,
                               "G%u is split into partitions, which perfrt cannot share out",
                               entry->number);
        seen |= UINT64_C(1) << entry->number;
        if (!entry->uuid[0] && text_number_after(text, "unique_id", &id) && id)
            text_append(entry->uuid, sizeof entry->uuid, "GPU-%016" PRIx64, id);
    }
    return true;
}

bool gpus_of_driver(const struct topology *topology, uint16_t vendor, struct gpu_list *list,
                    struct problem *problem)
{
    const bool has_files = !topology->described || setting(SETTING_SYSROOT);
    list->vendor = vendor;
    list->count = 0;
    if (has_files && vendor == VENDOR_AMD)
        return list_amd(topology, list, problem);
    for (uint32_t i = 0; i < topology->gpu_count; i++) {
        const struct topology_device *device = &topology->gpus[i];
        if (device->vendor == vendor && has_files)
            (vendor == VENDOR_NVIDIA ? add_nvidia : add_intel)(list, topology, device);
        else if (device->vendor == vendor)
            add(list, topology, device);
    }
    return true;
}

static bool read_hex(uint64_t address, const char *file, uint64_t *number)
{
    char text[16];
    sysroot_read(text, sizeof text, PCI_DIRECTORY "/%s", PCI_ARGS(address), file);
    struct span digits = span_of(text);
    return span_skip(&digits, "0x") && span_to_number(digits, 16, number);
}

static void add_if_gpu(const char *name, void *context)
{
    struct topology *topology = context;
    struct span rest = span_of(name);
    uint64_t domain, bus, slot, function, kind, vendor, model;
    if (!span_next_number(&rest, ':', 16, &domain) || !span_next_number(&rest, ':', 16, &bus) ||
        !span_next_number(&rest, '.', 16, &slot) || !span_to_number(rest, 16, &function))
        return;
    const uint64_t address = pci_address(domain, bus, slot, function);
    if (!read_hex(address, "class", &kind) || !read_hex(address, "vendor", &vendor) ||
        !read_hex(address, "device", &model))
        return;
    struct topology_device device = {
        .address = address, .vendor = (uint16_t)vendor, .model = (uint16_t)model};
    if (!device_is_gpu(&device, (uint32_t)(kind >> 8)) || topology->gpu_count == MOST_GPUS)
        return;
    char text[2048];
    struct cpu_list near = {0};
    struct problem ignored;
    if (sysroot_read(text, sizeof text, PCI_DIRECTORY "/local_cpulist", PCI_ARGS(address)) &&
        strlen(text) < sizeof text - 2 && cpu_list_parse(&near, span_of(text), &ignored))
        cpu_list_to_set(&near, &device.near);
    if (topology->gpus || (topology->gpus = memory_keep(MOST_GPUS * sizeof device)))
        devices_insert(topology->gpus, &topology->gpu_count, &device);
}

void gpus_find_quickly(struct topology *topology)
{
    static const char *const drivers[] = {"nvidia", "amdgpu", "i915", "xe", "nouveau", "vfio-pci"};
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        char directory[64] = "";
        text_append(directory, sizeof directory, "/sys/bus/pci/drivers/%s", drivers[i]);
        sysroot_each(directory, add_if_gpu, topology);
    }
}
