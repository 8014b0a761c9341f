/* The topology as JSON. */
#include <math.h>

#include "tools/lib/json.h"
#include "tools/perfrt/topology/topology.h"

static void put_domain_index(struct json *json, const char *key, uint32_t index)
{
    json_put_number(json, key, index == NO_DOMAIN ? NAN : (double)index);
}

/* hwloc gives 0 for a size that it does not know. */
static void put_size(struct json *json, uint64_t bytes)
{
    json_put_number(json, "bytes", bytes ? (double)bytes : NAN);
}

static void put_cpu(struct json *json, const struct machine *machine,
                    const struct topology_cpu *cpu)
{
    json_put_integer(json, "cpu", cpu->number);
    json_put_integer(json, "core", cpu->core);
    put_domain_index(json, "socket", cpu->domain[DOMAIN_SOCKET]);
    put_domain_index(json, "die", cpu->domain[DOMAIN_DIE]);
    put_domain_index(json, "cache", cpu->domain[DOMAIN_CACHE]);
    put_domain_index(json, "numa", cpu->domain[DOMAIN_NUMA]);
    json_put_integer(json, "kind", cpu->core_kind);
    if (cpu->core_rank)
        json_put_integer(json, "kind_rank", cpu->core_rank);
    else
        json_put_null(json, "kind_rank");
    json_put_flag(json, "allowed", cpuset_has(&machine->allowed, cpu->number));
}

static void put_domains(struct json *json, const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    for (struct domain domain = {0}; domain.kind < DOMAIN_KINDS; domain.kind++)
        for (domain.index = 0; domain.index < topology->domain_count[domain.kind]; domain.index++)
            IN_ARRAY(json, domain_name(domain).text)
                for (uint32_t i = 0; i < topology->cpu_count; i++)
                    if (domain_has(machine, domain, &topology->cpus[i]))
                        json_put_integer(json, NULL, topology->cpus[i].number);
}

void topology_print_json(const struct machine *machine)
{
    const struct topology *topology = machine->topology;
    struct json *json = &(struct json){.out = stdout};
    IN_OBJECT(json, NULL) {
        json_put_integer(json, "schema", 1);
        json_put_flag(json, "this_machine", !topology->described);
        json_put_integer(json, "sockets", topology->domain_count[DOMAIN_SOCKET]);
        json_put_integer(json, "cores", topology->core_count);
        json_put_integer(json, "core_kinds", topology->core_kinds);
        IN_LINES(json, "cpus")
            for (uint32_t i = 0; i < topology->cpu_count; i++)
                IN_OBJECT(json, NULL)
                    put_cpu(json, machine, &topology->cpus[i]);
        IN_OBJECT(json, "domains")
            put_domains(json, machine);
        IN_LINES(json, "numa_nodes")
            for (uint32_t i = 0; i < topology->memory_count; i++)
                IN_OBJECT(json, NULL) {
                    json_put_integer(json, "node", topology->memories[i].number);
                    put_domain_index(json, "numa", topology->memories[i].domain);
                    put_size(json, topology->memories[i].bytes);
                }
        IN_LINES(json, "caches")
            for (uint32_t i = 0; i < topology->cache_count; i++)
                IN_OBJECT(json, NULL) {
                    json_put_integer(json, "level", topology->caches[i].level);
                    json_put_integer(json, "count", topology->caches[i].count);
                    put_size(json, topology->caches[i].bytes);
                }
    }
}
