#include "groups/machine.h"

#include <string.h>

#include "base/machine/machine.h"
#include "base/system/file.h"
#include "base/text/text.h"

static bool is_numbered(const char *name, const char *prefix, uint64_t *number)
{
    struct span rest = span_of(name);
    return span_skip(&rest, prefix) && span_to_number(rest, 10, number);
}

static void count_first_of_socket(const char *name, void *count)
{
    char siblings[16];
    uint64_t cpu, first;
    if (is_numbered(name, "cpu", &cpu) &&
        sysroot_read(siblings, sizeof siblings,
                     "/sys/devices/system/cpu/%s/topology/core_siblings_list", name) &&
        span_to_number((struct span){siblings, strcspn(siblings, ",-")}, 10, &first))
        *(uint32_t *)count += first == cpu;
}

enum { MOST_PACKAGES = 64 };

struct packages {
    uint64_t ids[MOST_PACKAGES];
    uint32_t count;
};

static void add_package(const char *name, void *context)
{
    struct packages *const packages = context;
    char text[24];
    uint64_t cpu, id;
    if (!is_numbered(name, "cpu", &cpu) ||
        !sysroot_read(text, sizeof text, "/sys/devices/system/cpu/%s/topology/physical_package_id",
                      name) ||
        !span_to_number(span_of(text), 10, &id))
        return;
    uint32_t i = 0;
    while (i < packages->count && packages->ids[i] != id)
        i++;
    if (i == packages->count && i < MOST_PACKAGES)
        packages->ids[packages->count++] = id;
}

/* The numbers have gaps where a socket lacks a controller. */
static void count_channel(const char *name, void *count)
{
    uint64_t channel;
    if (is_numbered(name, "uncore_imc_", &channel) && channel >= *(uint32_t *)count)
        *(uint32_t *)count = (uint32_t)channel + 1;
}

static void count_numa_domain(const char *name, void *count)
{
    uint64_t node;
    *(uint32_t *)count += is_numbered(name, "node", &node);
}

static void each_in(const char *directory, void (*visit)(const char *name, void *context),
                    void *context)
{
    char path[SYSROOT_PATH_SIZE];
    if (sysroot_path(path, "/sys/%s", directory))
        directory_each(path, visit, context);
}

static uint32_t count_in(const char *directory, void (*visit)(const char *name, void *count))
{
    uint32_t count = 0;
    each_in(directory, visit, &count);
    return count;
}

uint32_t machine_count_sockets(void)
{
    struct packages packages = {.count = 0};
    each_in("devices/system/cpu", add_package, &packages);
    return packages.count && packages.count < MOST_PACKAGES
               ? packages.count
               : count_in("devices/system/cpu", count_first_of_socket);
}

uint32_t machine_count_numa_domains(void)
{
    return count_in("devices/system/node", count_numa_domain);
}

uint32_t machine_count_memory_channels(void)
{
    return count_in("bus/event_source/devices", count_channel);
}
