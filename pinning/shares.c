#include "pinning/resolve.h"

#include "base/system/memory.h"

static const enum domain_kind borders[] = {DOMAIN_SOCKET, DOMAIN_NUMA, DOMAIN_DIE, DOMAIN_CACHE};

struct range {
    uint32_t start, size;
};

static struct range even_part(struct range whole, struct share share)
{
    const uint32_t each = whole.size / share.count, extra = whole.size % share.count;
    return (struct range){whole.start + share.index * each +
                              (share.index < extra ? share.index : extra),
                          each + (share.index < extra)};
}

struct cpu_list share_of_list(const struct cpu_list *list, struct share share)
{
    if (share.count > list->count)
        return cpu_list_part(list, share.index % list->count, 1);
    const struct range part = even_part((struct range){0, list->count}, share);
    return cpu_list_part(list, part.start, part.size);
}

/* Adjacent cores of one domain. */
struct group {
    struct range cores;
    uint32_t ranks;
};

static uint32_t find_groups(const struct topology_cpu *cores, struct range range,
                            enum domain_kind kind, struct group *groups)
{
    uint32_t count = 0;
    for (uint32_t i = range.start; i < range.start + range.size; i++) {
        if (!count || cores[i].domain[kind] != cores[i - 1].domain[kind])
            groups[count++] = (struct group){{i, 0}, 1};
        groups[count - 1].cores.size++;
    }
    return count;
}

/* With at least a rank a group: each further rank goes where it gets the most cores. */
static struct range enter_group(struct group *groups, uint32_t count, struct share *share)
{
    for (uint32_t placed = count; placed < share->count; placed++) {
        struct group *best = groups;
        for (struct group *group = groups; group < groups + count; group++)
            if (group->cores.size * (best->ranks + 1) > best->cores.size * (group->ranks + 1))
                best = group;
        best->ranks++;
    }
    for (; share->index >= groups->ranks; groups++)
        share->index -= groups->ranks;
    share->count = groups->ranks;
    return groups->cores;
}

/* With fewer ranks than groups: each takes the whole groups that come nearest to an even share. */
static struct range take_groups(const struct group *groups, uint32_t count, uint32_t cores_left,
                                struct share share)
{
    struct range taken = {0};
    for (uint32_t rank = 0, next = 0; rank <= share.index; rank++) {
        const uint32_t ranks_left = share.count - rank;
        taken = groups[next++].cores;
        while (count - next >= ranks_left &&
               (2 * taken.size + groups[next].cores.size) * ranks_left <= 2 * cores_left)
            taken.size += groups[next++].cores.size;
        cores_left -= taken.size;
    }
    return taken;
}

static struct range divide_cores(const struct topology_cpu *cores, uint32_t core_count,
                                 struct group *groups, struct share share)
{
    struct range range = {0, core_count};
    for (size_t i = 0; i < COUNT_OF(borders); i++) {
        const uint32_t count = find_groups(cores, range, borders[i], groups);
        if (share.count < count)
            return take_groups(groups, count, range.size, share);
        range = enter_group(groups, count, &share);
    }
    return even_part(range, share);
}

/* With more ranks than cores, siblings go to different ranks. */
static bool share_of_siblings(const struct machine *machine, struct share share,
                              struct cpu_list *list, struct problem *problem)
{
    struct cpu_list all = {0};
    if (!domain_list(machine, WHOLE_NODE, ORDER_COMPACT, &all, problem))
        return false;
    *list = share_of_list(&all, share);
    return true;
}

bool share_of_machine(const struct machine *machine, struct share share, struct cpu_list *list,
                      struct problem *problem)
{
    const struct topology *topology = machine->topology;
    struct topology_cpu *cores = memory_keep(topology->core_count * sizeof *cores);
    struct group *groups = memory_keep(topology->core_count * sizeof *groups);
    if (!cores || !groups)
        return problem_set(problem, "there is no memory for it");

    uint32_t count = 0;
    for (const struct topology_cpu *cpu = topology->cpus;
         cpu < topology->cpus + topology->cpu_count; cpu++)
        if (domain_has(machine, WHOLE_NODE, cpu) && (!count || cores[count - 1].core != cpu->core))
            cores[count++] = *cpu;
    if (!count)
        return problem_set(problem, "it selects no CPU");
    if (share.count > count)
        return share_of_siblings(machine, share, list, problem);

    const struct range range = divide_cores(cores, count, groups, share);
    struct machine part = {.topology = topology};
    for (const struct topology_cpu *cpu = topology->cpus;
         cpu < topology->cpus + topology->cpu_count; cpu++)
        if (domain_has(machine, WHOLE_NODE, cpu) && cpu->core >= cores[range.start].core &&
            cpu->core <= cores[range.start + range.size - 1].core)
            cpuset_add(&part.allowed, cpu->number);
    return domain_list(&part, WHOLE_NODE, ORDER_FAST_FIRST, list, problem);
}

struct share share_of_binding(const struct machine *job, const struct cpuset *binding,
                              struct share rank)
{
    for (size_t i = 0; i < COUNT_OF(borders); i++) {
        uint32_t domains = 0, mine = UINT32_MAX;
        for (uint32_t index = 0; index < job->topology->domain_count[borders[i]]; index++) {
            struct cpuset cpus;
            if (!domain_cpus(job, (struct domain){borders[i], index}, &cpus))
                continue;
            if (cpuset_equal(&cpus, binding))
                mine = domains;
            domains++;
        }
        if (mine == UINT32_MAX || rank.count <= domains)
            continue;
        /* Launchers deal ranks to domains in turn, unless told to fill one after the other. */
        if (rank.index % domains == mine)
            return (struct share){rank.index / domains, (rank.count - mine - 1) / domains + 1};
        const uint32_t each = (rank.count - 1) / domains + 1;
        return (struct share){rank.index % each, each};
    }
    return (struct share){0, 1};
}
