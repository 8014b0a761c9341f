#include "tools/lib/chosen_cpus.h"

#include "pinning/resolve.h"

bool chosen_cpus(const char *expression, const struct cpuset *usable, struct cpu_list *list,
                 struct problem *problem)
{
    struct resolve_context context = {.topology = topology_get, .place = {0, 1, 0, 1}};

    affinity_get(0, &context.job);
    context.binding = context.job;
    if (resolve(span_of(expression), &context, list, problem) &&
        (!usable || resolve_check_usable(list, usable, problem)))
        return true;
    resolve_explain(&context, problem);
    const struct problem cause = *problem;
    return problem_set(problem, "-c is '%.*s': %s", SPAN_ARGS(span_of(expression)), cause.text);
}
