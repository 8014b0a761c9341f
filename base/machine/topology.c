#include "base/machine/machine.h"
#include "base/text/text.h"

#define PACKAGE_FILE CPU_DIRECTORY "/cpu%u/topology/physical_package_id"

/* An offline CPU has no topology. Where the firmware names no package, the kernel gives -1. */
static bool read_package(uint32_t cpu, uint64_t *package)
{
    char text[24];
    if (!sysroot_read(text, sizeof text, PACKAGE_FILE, cpu))
        return false;
    if (!span_to_number(span_of(text), 10, package))
        *package = 0;
    return true;
}

static void note_package(const char *name, void *context)
{
    struct socket_list *sockets = context;
    uint64_t cpu, package;
    if (!name_is_numbered(name, "cpu", &cpu) || !read_package((uint32_t)cpu, &package) ||
        socket_list_find_package(sockets, package) >= 0 || sockets->count == MOST_SOCKETS)
        return;
    sockets->numbered |= sysroot_number(&package, PACKAGE_FILE, (uint32_t)cpu);
    uint32_t at = sockets->count++;
    for (; at && sockets->packages[at - 1] > package; at--)
        sockets->packages[at] = sockets->packages[at - 1];
    sockets->packages[at] = package;
}

void socket_list_read(struct socket_list *sockets)
{
    *sockets = (struct socket_list){0};
    sysroot_each(CPU_DIRECTORY, note_package, sockets);
    sockets->count += !sockets->count;
}

int32_t socket_list_find_package(const struct socket_list *sockets, uint64_t package)
{
    for (uint32_t socket = 0; socket < sockets->count; socket++)
        if (sockets->packages[socket] == package)
            return (int32_t)socket;
    return -1;
}

int32_t socket_list_find_cpu(const struct socket_list *sockets, uint32_t cpu)
{
    uint64_t package;
    return read_package(cpu, &package) ? socket_list_find_package(sockets, package) : -1;
}

static uint64_t first_of_list(uint64_t cpu, const char *list, uint64_t otherwise)
{
    sysroot_number(&otherwise, CPU_DIRECTORY "/cpu%u/topology/%s", (uint32_t)cpu, list);
    return otherwise;
}

bool cpu_leads_core(uint32_t cpu)
{
    return first_of_list(cpu, "thread_siblings_list", cpu) == cpu;
}

bool cpu_leads_die(uint32_t cpu)
{
    return first_of_list(cpu, "die_cpus_list", UINT64_MAX) == cpu;
}

uint32_t sockets_count(void)
{
    struct socket_list sockets;
    socket_list_read(&sockets);
    return sockets.count;
}

int32_t sockets_find_cpu(uint32_t cpu)
{
    struct socket_list sockets;
    socket_list_read(&sockets);
    return socket_list_find_cpu(&sockets, cpu);
}

static void count_first_of_socket(const char *name, void *count)
{
    uint64_t cpu;
    *(uint32_t *)count += name_is_numbered(name, "cpu", &cpu) &&
                          first_of_list(cpu, "core_siblings_list", UINT64_MAX) == cpu;
}

/* The numbers have gaps where a socket lacks a controller. */
static void count_channel(const char *name, void *count)
{
    uint64_t channel;
    if (name_is_numbered(name, "uncore_imc_", &channel) && channel >= *(uint32_t *)count)
        *(uint32_t *)count = (uint32_t)channel + 1;
}

static void count_numa_domain(const char *name, void *count)
{
    *(uint32_t *)count += name_is_numbered(name, "node", &(uint64_t){0});
}

static uint32_t count_in(const char *directory, void (*visit)(const char *name, void *count))
{
    uint32_t count = 0;
    sysroot_each(directory, visit, &count);
    return count;
}

uint32_t machine_count_sockets(void)
{
    struct socket_list sockets;
    socket_list_read(&sockets);
    return sockets.numbered && sockets.count < MOST_SOCKETS
               ? sockets.count
               : count_in(CPU_DIRECTORY, count_first_of_socket);
}

uint32_t machine_count_numa_domains(void)
{
    return count_in("/sys/devices/system/node", count_numa_domain);
}

uint32_t machine_count_memory_channels(void)
{
    return count_in("/sys/bus/event_source/devices", count_channel);
}
