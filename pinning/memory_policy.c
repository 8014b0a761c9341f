#include "pinning/request.h"

#include "base/machine/machine.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "pinning/cpu_list.h"

#define NUMA_DIRECTORY "/sys/devices/system/node"

/* From the kernel's ABI; <numaif.h> belongs to libnuma. */
enum { MPOL_DEFAULT = 0, MPOL_BIND = 2, MPOL_INTERLEAVE = 3, MPOL_F_MEMS_ALLOWED = 4 };

enum { CPU_LIST_TEXT_SIZE = 32768 };

static const int modes[] = {[MEMORY_DEFAULT] = MPOL_DEFAULT,
                            [MEMORY_BIND] = MPOL_BIND,
                            [MEMORY_INTERLEAVE] = MPOL_INTERLEAVE};

/* A struct cpuset serves as a set of nodes too. */
struct socket_search {
    const struct cpuset *cpus;
    struct cpuset allowed, *nodes;
    struct cpu_list scratch;
    char *text;
};

static void check_numa_domain(const char *name, void *context)
{
    struct socket_search *search = context;
    uint64_t node;
    if (!name_is_numbered(name, "node", &node) || !cpuset_has(&search->allowed, (uint32_t)node))
        return;

    char path[96] = "";
    struct problem ignored;
    text_append(path, sizeof path, NUMA_DIRECTORY "/%s/cpulist", name);
    file_read_text(path, search->text, CPU_LIST_TEXT_SIZE);
    search->scratch.count = 0;
    cpu_list_parse(&search->scratch, span_of(search->text), &ignored);
    for (uint32_t i = 0; i < search->scratch.count; i++)
        if (cpuset_has(search->cpus, search->scratch.cpus[i]))
            cpuset_add(search->nodes, (uint32_t)node);
}

/* Only nodes that have memory which the cgroup permits. */
static void find_numa_domains(const struct cpuset *cpus, struct cpuset *nodes)
{
    struct socket_search search = {
        .cpus = cpus, .nodes = nodes, .text = memory_take(CPU_LIST_TEXT_SIZE)};
    *nodes = (struct cpuset){0};
    sys(get_mempolicy, 0, &search.allowed, CPUSET_MAX_CPUS, 0, MPOL_F_MEMS_ALLOWED);
    if (search.text)
        directory_each(NUMA_DIRECTORY, check_numa_domain, &search);
    memory_give(search.text, CPU_LIST_TEXT_SIZE);
}

bool memory_policy_apply(enum memory_policy policy, const struct cpuset *cpus,
                         struct problem *problem)
{
    int mode = MPOL_DEFAULT;
    long result = sys(get_mempolicy, &mode, 0, 0, 0, 0);
    /* A kernel without NUMA has one node, where either policy holds by itself. */
    if (result == -ENOSYS || mode != MPOL_DEFAULT)
        return true;
    if (result == 0) {
        struct cpuset nodes;
        find_numa_domains(cpus, &nodes);
        if (!cpuset_count(&nodes))
            return problem_set(problem, NUMA_DIRECTORY " shows no memory that this job may use on "
                                                       "the nodes of its CPUs; choose other CPUs");
        result = sys(set_mempolicy, modes[policy], &nodes, CPUSET_MAX_CPUS);
    }
    return result == 0 ||
           problem_set(problem,
                       "the kernel refuses a memory policy (%s); a container may need "
                       "CAP_SYS_NICE",
                       error_text((int)-result));
}

void memory_policy_undo(enum memory_policy policy, const struct cpuset *cpus)
{
    int mode = MPOL_DEFAULT;
    struct cpuset current = {0}, ours;
    if (sys(get_mempolicy, &mode, &current, CPUSET_MAX_CPUS, 0, 0) < 0 || mode != modes[policy])
        return;
    find_numa_domains(cpus, &ours);
    if (cpuset_equal(&current, &ours))
        sys(set_mempolicy, MPOL_DEFAULT, 0, 0);
}
