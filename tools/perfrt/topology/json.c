/* The topology as JSON. It holds no text but domain names. */
#include <inttypes.h>
#include <stdio.h>

#include "tools/perfrt/topology/topology.h"

static const char *separator(uint32_t index)
{
    return index ? ",\n  " : "\n  ";
}

static void print_domain_index(const char *key, uint32_t index)
{
    if (index == NO_DOMAIN)
        printf(", \"%s\": null", key);
    else
        printf(", \"%s\": %u", key, index);
}

static void print_cpus(const struct machine *machine)
{
    fputs(" \"cpus\": [", stdout);
    for (uint32_t i = 0; i < machine->topology->cpu_count; i++) {
        const struct topology_cpu *cpu = &machine->topology->cpus[i];
        printf("%s{\"cpu\": %u, \"core\": %u", separator(i), cpu->number, cpu->core);
        print_domain_index("socket", cpu->domain[DOMAIN_SOCKET]);
        print_domain_index("die", cpu->domain[DOMAIN_DIE]);
        print_domain_index("cache", cpu->domain[DOMAIN_CACHE]);
        print_domain_index("numa", cpu->domain[DOMAIN_NUMA]);
        printf(", \"kind\": %u, \"allowed\": %s}", cpu->core_kind,
               cpuset_has(&machine->allowed, cpu->number) ? "true" : "false");
    }
    puts("],");
}

static void print_domains(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    uint32_t printed = 0;
    fputs(" \"domains\": {", stdout);
    for (struct domain domain = {0}; domain.kind < DOMAIN_KINDS; domain.kind++)
        for (domain.index = 0; domain.index < topology->domain_count[domain.kind]; domain.index++) {
            printf("%s\"%s\": [", separator(printed++), domain_name(domain).text);
            for (uint32_t i = 0, listed = 0; i < topology->cpu_count; i++)
                if (domain_has(machine, domain, &topology->cpus[i]))
                    printf("%s%u", listed++ ? ", " : "", topology->cpus[i].number);
            putchar(']');
        }
    puts("},");
}

/* hwloc gives 0 for a size that it does not know. */
static void end_with_size(uint64_t bytes)
{
    if (bytes)
        printf(", \"bytes\": %" PRIu64 "}", bytes);
    else
        fputs(", \"bytes\": null}", stdout);
}

void topology_print_json(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    printf("{\"schema\": 1, \"this_machine\": %s, \"sockets\": %u, \"cores\": %u, "
           "\"core_kinds\": %u,\n",
           topology->described ? "false" : "true", topology->domain_count[DOMAIN_SOCKET],
           topology->core_count, topology->core_kinds);
    print_cpus(machine);
    print_domains(machine);

    fputs(" \"numa_nodes\": [", stdout);
    for (uint32_t i = 0; i < topology->memory_count; i++) {
        printf("%s{\"node\": %u", separator(i), topology->memories[i].number);
        print_domain_index("numa", topology->memories[i].domain);
        end_with_size(topology->memories[i].bytes);
    }
    fputs("],\n \"caches\": [", stdout);
    for (uint32_t i = 0; i < topology->cache_count; i++) {
        printf("%s{\"level\": %u, \"count\": %u", separator(i), topology->caches[i].level,
               topology->caches[i].count);
        end_with_size(topology->caches[i].bytes);
    }
    puts("]}");
}
