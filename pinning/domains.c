#include "pinning/topology.h"

void machine_init(struct machine *machine, const struct topology *topology,
                  const struct cpuset *usable)
{
    *machine = (struct machine){topology, topology->described ? topology->allowed : *usable};
}

uint32_t domain_cpus(const struct machine *machine, struct domain domain, struct cpuset *cpus)
{
    *cpus = (struct cpuset){0};
    for (uint32_t i = 0; i < machine->topology->cpu_count; i++)
        if (domain_has(machine, domain, &machine->topology->cpus[i]))
            cpuset_add(cpus, machine->topology->cpus[i].number);
    return cpuset_count(cpus);
}

/* A CPU's class sorts it; within a class the table's order holds. */
static uint32_t class_of(const struct topology_cpu *cpu, uint32_t sibling, enum cpu_order order)
{
    if (order == ORDER_COMPACT)
        return 0;
    const uint32_t rank = cpu->core_rank ? cpu->core_rank : UINT16_MAX;
    return sibling << 16 | (order == ORDER_FAST_FIRST ? rank : 0u);
}

bool domain_list(const struct machine *machine, struct domain domain, enum cpu_order order,
                 struct cpu_list *list, struct problem *problem)
{
    for (uint32_t wanted = 0, next; wanted != UINT32_MAX; wanted = next) {
        uint32_t core = UINT32_MAX, sibling = 0;
        next = UINT32_MAX;
        for (uint32_t i = 0; i < machine->topology->cpu_count; i++) {
            const struct topology_cpu *cpu = &machine->topology->cpus[i];
            if (!domain_has(machine, domain, cpu))
                continue;
            sibling = cpu->core == core ? sibling + 1 : 0;
            core = cpu->core;
            const uint32_t class = class_of(cpu, sibling, order);
            if (class == wanted && !cpu_list_add(list, cpu->number, problem))
                return false;
            if (class > wanted && class < next)
                next = class;
        }
    }
    return true;
}

struct domain_name domain_name(struct domain domain)
{
    struct domain_name name = {{ALL_DOMAIN_LETTERS[domain.kind]}};
    if (domain.kind != DOMAIN_NODE)
        text_append(name.text, sizeof name.text, "%u", domain.index);
    return name;
}

void domains_explain(const struct machine *machine, struct problem *problem)
{
    char *const text = problem->text, cpus[64];
    const size_t size = sizeof problem->text;
    struct cpuset set;

    domain_cpus(machine, WHOLE_NODE, &set);
    cpuset_format(&set, cpus, sizeof cpus);
    text_append(text, size, "; the domains here are N (CPUs %s)", cpus);
    for (enum domain_kind kind = DOMAIN_SOCKET; kind <= DOMAIN_GPU; kind++) {
        const uint32_t count = domain_count(machine->topology, kind);
        for (uint32_t first = 0, end; first < count; first = end + 1) {
            for (end = first; domain_cpus(machine, (struct domain){kind, end}, &set);)
                end++;
            if (end > first)
                text_append(text, size, ", %c%u", ALL_DOMAIN_LETTERS[kind], first);
            if (end > first + 1)
                text_append(text, size, "-%c%u", ALL_DOMAIN_LETTERS[kind], end - 1);
        }
    }
}
