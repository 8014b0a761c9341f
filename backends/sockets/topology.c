/* Which CPUs are on which socket. */
#include <string.h>

#include "backends/sockets/source.h"
#include "base/machine/machine.h"
#include "base/system/file.h"

#define CPUS "/sys/devices/system/cpu"

/* An offline CPU has no topology. Where the firmware names no package, the kernel gives -1. */
static bool read_package(uint32_t cpu, uint64_t *package)
{
    char text[24];
    if (!sysroot_read(text, sizeof text, CPUS "/cpu%u/topology/physical_package_id", cpu))
        return false;
    if (!span_to_number(span_of(text), 10, package))
        *package = 0;
    return true;
}

static void note_package(const char *name, void *context)
{
    struct socket_list *sockets = context;
    struct span rest = span_of(name);
    uint64_t cpu, package;
    if (!span_skip(&rest, "cpu") || !span_to_number(rest, 10, &cpu) ||
        !read_package((uint32_t)cpu, &package) || socket_list_find_package(sockets, package) >= 0 ||
        sockets->count == MOST_SOCKETS)
        return;
    uint32_t at = sockets->count++;
    for (; at && sockets->packages[at - 1] > package; at--)
        sockets->packages[at] = sockets->packages[at - 1];
    sockets->packages[at] = package;
}

void socket_list_read(struct socket_list *sockets)
{
    char path[SYSROOT_PATH_SIZE];
    *sockets = (struct socket_list){0};
    if (sysroot_path(path, CPUS))
        directory_each(path, note_package, sockets);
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

static uint64_t first_of_list(uint32_t cpu, const char *list, uint64_t otherwise)
{
    char text[16];
    uint64_t first = otherwise;
    if (sysroot_read(text, sizeof text, CPUS "/cpu%u/topology/%s", cpu, list))
        span_to_number((struct span){text, strcspn(text, ",-")}, 10, &first);
    return first;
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
