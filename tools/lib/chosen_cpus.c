#include "tools/lib/chosen_cpus.h"

#include "pinning/resolve.h"
#include "tools/lib/program.h"

struct cpu_list chosen_cpus(const char *expression, const struct cpuset *usable)
{
    struct resolve_context context = {.topology = topology_get, .place = {0, 1, 0, 1}};
    struct cpu_list list = {0};
    struct problem problem;

    affinity_get(0, &context.job);
    context.binding = context.job;
    if (resolve(span_of(expression), &context, &list, &problem) &&
        (!usable || resolve_check_usable(&list, usable, &problem)))
        return list;
    resolve_explain(&context, &problem);
    give_up("-c is '%.*s': %s", SPAN_ARGS(span_of(expression)), problem.text);
}
