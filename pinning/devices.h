/* GPUs and network cards, told by their PCI class and vendor. The hwloc module uses this too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/system/cpuset.h"

enum { VENDOR_NVIDIA = 0x10de, VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086 };
enum { MOST_GPUS = 64, GPU_UUID_SIZE = 48 };

struct topology_device {
    uint64_t address; /* see pci_address() */
    uint16_t vendor, model;
    char name[32];            /* a card's first interface; may be empty */
    char uuid[GPU_UUID_SIZE]; /* as the vendor's variable takes it; only from a description */
    struct cpuset near;
};

static inline uint64_t pci_address(uint64_t domain, uint64_t bus, uint64_t slot, uint64_t function)
{
    return domain << 16 | bus << 8 | slot << 3 | function;
}

#define PCI_FORMAT "%04x:%02x:%02x.%x"
#define PCI_ARGS(address)                                                                          \
    (unsigned)((address) >> 16), (unsigned)((address) >> 8 & 0xff),                                \
        (unsigned)((address) >> 3 & 0x1f), (unsigned)((address)&7)

static inline const char *gpu_vendor_name(uint16_t vendor)
{
    return vendor == VENDOR_NVIDIA ? "NVIDIA" : vendor == VENDOR_AMD ? "AMD" : "Intel";
}

/* `kind` is the class and subclass. Intel's integrated graphics lie on the root bus. AMD's have
 * model numbers outside the range of its cards, as have the VGA chips of old servers. */
static inline bool device_is_gpu(const struct topology_device *device, uint32_t kind)
{
    const bool is_display = kind >> 8 == 0x03, is_accelerator = kind >> 8 == 0x12;
    if (device->vendor == VENDOR_AMD)
        return is_accelerator || (is_display && device->model >= 0x6600 && device->model < 0x9000);
    return is_display && (device->vendor == VENDOR_NVIDIA ||
                          (device->vendor == VENDOR_INTEL && device->address >> 8));
}

/* Ethernet, InfiniBand and other fabrics; older InfiniBand cards are serial controllers. */
static inline bool device_is_network_card(uint32_t kind)
{
    return kind >> 8 == 0x02 || kind == 0x0c06;
}

/* Keeps `devices`, which has room for it, in the order of addresses. */
static inline void devices_insert(struct topology_device *devices, uint32_t *count,
                                  const struct topology_device *device)
{
    uint32_t at = (*count)++;
    for (; at && devices[at - 1].address > device->address; at--)
        devices[at] = devices[at - 1];
    devices[at] = *device;
}
