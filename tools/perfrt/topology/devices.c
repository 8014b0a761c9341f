/* GPUs and network cards, with the NUMA nodes and CPUs near them. */
#include <stdio.h>

#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/perfrt/topology/topology.h"

static bool is_near(const struct topology *topology, const struct topology_device *device,
                    const struct topology_memory *memory)
{
    for (uint32_t i = 0; memory->domain != NO_DOMAIN && i < topology->cpu_count; i++)
        if (topology->cpus[i].domain[DOMAIN_NUMA] == memory->domain &&
            cpuset_has(&device->near, topology->cpus[i].number))
            return true;
    return false;
}

static void print_device(const struct topology *topology, const struct topology_device *device,
                         const char *kind, const char *name)
{
    char nodes[256] = "", cpus[CPUSET_MAX_CPUS * sizeof "8191"];
    for (uint32_t i = 0; i < topology->memory_count; i++)
        if (is_near(topology, device, &topology->memories[i]))
            text_append(nodes, sizeof nodes, "%s%u", nodes[0] ? "," : "",
                        topology->memories[i].number);
    cpuset_format(&device->near, cpus, sizeof cpus);
    print("%-12s %-12s " PCI_FORMAT "  %04x:%04x  %-9s  %s\n", kind, name,
          PCI_ARGS(device->address), device->vendor, device->model, nodes[0] ? nodes : "-", cpus);
}

void topology_print_devices(const struct topology *topology)
{
    if (topology->gpu_count || topology->card_count)
        printf("\n%-12s %-12s %-13s %-10s %-10s CPUs\n", "Device", "Name", "PCI address", "Model",
               "NUMA node");
    for (uint32_t i = 0; i < topology->gpu_count; i++) {
        SCOPED_STRING kind = new_string("%s GPU", gpu_vendor_name(topology->gpus[i].vendor));
        print_device(topology, &topology->gpus[i], kind,
                     domain_name((struct domain){DOMAIN_GPU, i}).text);
    }
    for (const struct topology_device *card = topology->cards;
         card < topology->cards + topology->card_count; card++)
        print_device(topology, card, "Network", card->name[0] ? card->name : "-");
}

static void put_device(struct json *json, const struct topology *topology,
                       const struct topology_device *device)
{
    SCOPED_STRING address = new_string(PCI_FORMAT, PCI_ARGS(device->address));
    SCOPED_STRING model = new_string("%04x:%04x", device->vendor, device->model);
    json_put_text(json, "pci", address);
    json_put_text(json, "model", model);
    IN_ARRAY(json, "numa_nodes")
        for (uint32_t i = 0; i < topology->memory_count; i++)
            if (is_near(topology, device, &topology->memories[i]))
                json_put_integer(json, NULL, topology->memories[i].number);
    IN_ARRAY(json, "cpus")
        for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
            if (cpuset_has(&device->near, cpu))
                json_put_integer(json, NULL, cpu);
}

void topology_put_devices(struct json *json, const struct topology *topology)
{
    IN_LINES(json, "gpus")
        for (uint32_t i = 0; i < topology->gpu_count; i++)
            IN_OBJECT(json, NULL) {
                json_put_integer(json, "gpu", i);
                json_put_text(json, "vendor", gpu_vendor_name(topology->gpus[i].vendor));
                put_device(json, topology, &topology->gpus[i]);
            }
    IN_LINES(json, "network_cards")
        for (uint32_t i = 0; i < topology->card_count; i++)
            IN_OBJECT(json, NULL) {
                const struct topology_device *card = &topology->cards[i];
                json_put_text(json, "name", card->name[0] ? card->name : NULL);
                put_device(json, topology, card);
            }
}
