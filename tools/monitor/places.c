#include "tools/monitor/sources.h"

#include "base/machine/machine.h"
#include "base/system/memory.h"
#include "pinning/resolve.h"
#include "tools/monitor/monitor.h"

enum { ONLINE_TEXT_SIZE = 5 * CPUSET_MAX_CPUS };

static bool read_online(struct cpuset *online, struct problem *problem)
{
    struct cpu_list list = {0};
    char *const text = memory_take(ONLINE_TEXT_SIZE);
    const bool known = text &&
                       sysroot_read(text, ONLINE_TEXT_SIZE, "/sys/devices/system/cpu/online") &&
                       cpu_list_parse(&list, span_of(text), problem);
    memory_give(text, ONLINE_TEXT_SIZE);
    *online = (struct cpuset){0};
    cpu_list_to_set(&list, online);
    return known || problem_set(problem, "cannot read /sys/devices/system/cpu/online; mount sysfs, "
                                         "or check PERFRT_SYSROOT");
}

static void add_sockets(struct places *places, uint32_t set)
{
    places->socket_set = set;
    for (uint32_t socket = 0; socket < MOST_SOCKETS; socket++)
        if (set >> socket & 1)
            places->sockets[places->socket_count++] = socket;
}

void places_add_all_sockets(struct places *places)
{
    add_sockets(places, (uint32_t)((UINT64_C(1) << sockets_count()) - 1));
}

/* Those of `cpus` that lie on one of `sockets`. */
static bool add_cpus(struct places *places, const struct cpuset *cpus, uint32_t sockets,
                     struct problem *problem)
{
    struct socket_list machine;
    socket_list_read(&machine);
    places->cpus = memory_keep(cpuset_count(cpus) * sizeof *places->cpus);
    if (!places->cpus)
        return problem_set(problem, "there is no memory for the list of CPUs");
    uint32_t used = 0;
    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++) {
        if (!cpuset_has(cpus, cpu))
            continue;
        const int32_t found = socket_list_find_cpu(&machine, cpu);
        const uint32_t socket = found < 0 ? 0 : (uint32_t)found;
        if (sockets >> socket & 1) {
            places->cpus[places->cpu_count++] = (struct cpu_place){cpu, socket};
            used |= UINT32_C(1) << socket;
        }
    }
    add_sockets(places, used);
    return true;
}

/* An agent that is confined to one CPU still watches the whole machine. */
static const struct topology *whole_topology(struct problem *problem)
{
    struct pool *const before = pool_choose(NULL);
    const struct topology *const topology = topology_get(problem);
    pool_choose(before);
    return topology;
}

bool places_of_cpus(struct places *places, const char *expression, struct problem *problem)
{
    struct resolve_context context = {.topology = whole_topology, .place = {0, 1, 0, 1}};
    if (!read_online(&context.job, problem))
        return false;
    if (!expression)
        return add_cpus(places, &context.job, ALL_SOCKETS, problem);

    context.binding = context.job;
    struct cpu_list list = {0};
    if (!resolve(span_of(expression), &context, &list, problem))
        return problem_set(problem, "cannot resolve the CPUs '%.*s': %s",
                           SPAN_ARGS(span_of(expression)), problem->text);
    for (uint32_t i = 0; i < list.count; i++)
        if (!cpuset_has(&context.job, list.cpus[i])) {
            char online[256];
            cpuset_format(&context.job, online, sizeof online);
            return problem_set(problem, "CPU %u is offline or does not exist; choose from %s",
                               list.cpus[i], online);
        }
    struct cpuset chosen = {0};
    cpu_list_to_set(&list, &chosen);
    return add_cpus(places, &chosen, ALL_SOCKETS, problem);
}

bool places_of_sockets(struct places *places, const char *list, struct problem *problem)
{
    if (!list || span_is(span_trim(span_of(list)), "all"))
        return places_of_cpus(places, NULL, problem);
    struct cpu_list numbers = {0};
    if (!cpu_list_parse(&numbers, span_of(list), problem) || !numbers.count)
        return problem_set(problem, "'%.*s' is no list of sockets; write one like 0, 0-1 or all",
                           SPAN_ARGS(span_of(list)));
    const uint32_t count = sockets_count();
    uint32_t sockets = 0;
    for (uint32_t i = 0; i < numbers.count; i++) {
        if (numbers.cpus[i] >= count)
            return problem_set(problem, "there is no socket %u; the last one here is %u",
                               numbers.cpus[i], count - 1);
        sockets |= UINT32_C(1) << numbers.cpus[i];
    }
    struct cpuset online;
    return read_online(&online, problem) && add_cpus(places, &online, sockets, problem);
}
