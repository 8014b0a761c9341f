/* Which CPUs are on which socket. */
#include <string.h>

#include "backends/node_source.h"
#include "base/file.h"
#include "base/sysroot.h"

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
    struct node_sockets *sockets = context;
    struct span rest = span_of(name);
    uint64_t cpu, package;
    if (!span_skip(&rest, "cpu") || !span_to_number(rest, 10, &cpu) ||
        !read_package((uint32_t)cpu, &package) || node_socket_of_package(sockets, package) >= 0 ||
        sockets->count == NODE_MAX_SOCKETS)
        return;
    uint32_t at = sockets->count++;
    for (; at && sockets->packages[at - 1] > package; at--)
        sockets->packages[at] = sockets->packages[at - 1];
    sockets->packages[at] = package;
}

void node_sockets_read(struct node_sockets *sockets)
{
    char path[SYSROOT_PATH_SIZE];
    *sockets = (struct node_sockets){0};
    if (sysroot_path(path, CPUS))
        directory_each(path, note_package, sockets);
    sockets->count += !sockets->count;
}

int32_t node_socket_of_package(const struct node_sockets *sockets, uint64_t package)
{
    for (uint32_t socket = 0; socket < sockets->count; socket++)
        if (sockets->packages[socket] == package)
            return (int32_t)socket;
    return -1;
}

int32_t node_socket_of_cpu(const struct node_sockets *sockets, uint32_t cpu)
{
    uint64_t package;
    return read_package(cpu, &package) ? node_socket_of_package(sockets, package) : -1;
}

static uint64_t first_of_list(uint32_t cpu, const char *list, uint64_t otherwise)
{
    char text[16];
    uint64_t first = otherwise;
    if (sysroot_read(text, sizeof text, CPUS "/cpu%u/topology/%s", cpu, list))
        span_to_number((struct span){text, strcspn(text, ",-")}, 10, &first);
    return first;
}

bool node_cpu_leads_core(uint32_t cpu)
{
    return first_of_list(cpu, "thread_siblings_list", cpu) == cpu;
}

bool node_cpu_leads_die(uint32_t cpu)
{
    return first_of_list(cpu, "die_cpus_list", UINT64_MAX) == cpu;
}

uint32_t node_socket_count(void)
{
    struct node_sockets sockets;
    node_sockets_read(&sockets);
    return sockets.count;
}

int32_t node_socket_of(uint32_t cpu)
{
    struct node_sockets sockets;
    node_sockets_read(&sockets);
    return node_socket_of_cpu(&sockets, cpu);
}
