/* Records hold no topology. The map takes this host's if the run used it, or a described one. */
#include <sys/utsname.h>

#include "pinning/topology.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

static double numa_number(const struct topology *topology, const struct topology_cpu *cpu)
{
    for (uint32_t m = 0; m < topology->memory_count; m++)
        if (cpu->domain[DOMAIN_NUMA] != NO_DOMAIN &&
            topology->memories[m].domain == cpu->domain[DOMAIN_NUMA])
            return topology->memories[m].number;
    return NAN;
}

void html_machine(struct json *json, const struct overview *overview)
{
    const char *variable = topology_description_variable();
    struct utsname system;
    const bool here = uname(&system) == 0 && keyset_find(&overview->hosts, 0, system.nodename);
    struct problem problem = {0};
    const struct topology *topology = variable || here ? topology_get(&problem) : NULL;

    page_put_text(json, "host", here ? system.nodename : NULL);
    page_put_text(json, "describedBy", variable);
    page_put_text(json, "problem", !topology && *problem.text ? problem.text : NULL);
    IN_ARRAY(json, "cpus")
        for (uint32_t i = 0; topology && i < topology->cpu_count; i++)
            IN_OBJECT(json, NULL) {
                const struct topology_cpu *cpu = &topology->cpus[i];
                json_put_integer(json, "number", cpu->number);
                json_put_integer(json, "core", cpu->core);
                json_put_integer(json, "socket", cpu->domain[DOMAIN_SOCKET]);
                json_put_number(json, "numa", numa_number(topology, cpu));
            }
}
