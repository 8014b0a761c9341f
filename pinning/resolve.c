#include "pinning/resolve.h"

#include "pinning/expression.h"

bool resolve_is_auto(struct span text)
{
    return span_is(span_trim(text), "auto");
}

bool resolve_check_syntax(struct span text, struct problem *problem)
{
    bool uses_domains = false;
    if (resolve_is_auto(text))
        return true;
    for (struct span part; span_next(&text, '_', &part);)
        if (!expression_check(part, &uses_domains, problem))
            return false;
    return true;
}

static bool get_machine(const struct resolve_context *context, struct machine *machine,
                        struct problem *problem)
{
    const struct topology *topology = context->topology(problem);
    if (topology)
        machine_init(machine, topology, &context->job);
    return topology != NULL;
}

static bool is_alone(const struct rank_place *place)
{
    return (place->rank < 0 && place->local_rank < 0) || place->ranks == 1;
}

/* A guess would put several ranks on the same CPUs. */
bool share_of_rank(const struct rank_place *place, struct share *share, struct problem *problem)
{
    *share = (struct share){0, 1};
    if (place->local_rank >= 0 && place->local_rank < place->local_ranks)
        *share = (struct share){(uint32_t)place->local_rank, (uint32_t)place->local_ranks};
    else if (!is_alone(place))
        return problem_set(problem, "%s",
                           place->local_rank < 0
                               ? "the launcher gives no local rank, so the CPUs cannot be split; "
                                 "let the launcher bind the ranks, and use auto"
                               : "the launcher does not say how many ranks share this node; give "
                                 "each its own CPUs, as in 0-3_4-7");
    return true;
}

static bool resolve_auto(const struct resolve_context *context, struct cpu_list *list,
                         struct problem *problem)
{
    struct machine machine;
    struct share share;
    if (!get_machine(context, &machine, problem))
        return false;
    const bool share_is_known = share_of_rank(&context->place, &share, problem);
    if (cpuset_equal(&context->binding, &context->job))
        return share_is_known && share_of_machine(&machine, share, list, problem);

    share = share_of_binding(&machine, &context->binding, share);
    machine.allowed = context->binding;
    return share_of_machine(&machine, share, list, problem);
}

static bool evaluate(struct span text, const struct resolve_context *context, struct cpu_list *list,
                     struct problem *problem)
{
    struct machine machine = {0};
    bool uses_domains = false;
    return expression_check(text, &uses_domains, problem) &&
           (!uses_domains || get_machine(context, &machine, problem)) &&
           expression_evaluate(text, &machine, list, problem);
}

bool resolve(struct span text, const struct resolve_context *context, struct cpu_list *list,
             struct problem *problem)
{
    *list = (struct cpu_list){0};
    if (!resolve_check_syntax(text, problem))
        return false;
    if (resolve_is_auto(text))
        return resolve_auto(context, list, problem);

    const struct rank_place *place = &context->place;
    const int32_t local_rank = place->local_rank < 0 ? 0 : place->local_rank;
    struct span own = text;
    struct share share;
    int32_t parts = 0;
    for (struct span part; span_next(&text, '_', &part); parts++)
        if (parts == local_rank)
            own = part;

    if (parts == 1) {
        if (!evaluate(own, context, list, problem) || !share_of_rank(place, &share, problem))
            return false;
        *list = share_of_list(list, share);
        return true;
    }
    if (place->local_rank < 0 && !share_of_rank(place, &share, problem))
        return false;
    if (local_rank >= parts || place->local_ranks > parts)
        return problem_set(problem,
                           "it has parts for %d ranks, and this node has more; add one "
                           "with _ for each",
                           parts);
    return evaluate(own, context, list, problem);
}

bool resolve_check_usable(const struct cpu_list *list, const struct cpuset *usable,
                          struct problem *problem)
{
    for (uint32_t i = 0; i < list->count; i++) {
        if (cpuset_has(usable, list->cpus[i]))
            continue;
        char cpus[128];
        cpuset_format(usable, cpus, sizeof cpus);
        return problem_set(problem,
                           "CPU %u does not exist, is offline or is outside this job's cpuset; "
                           "choose among %s",
                           list->cpus[i], cpus);
    }
    return true;
}

void resolve_explain(const struct resolve_context *context, struct problem *problem)
{
    struct machine machine;
    struct problem ignored;
    if (get_machine(context, &machine, &ignored))
        domains_explain(&machine, problem);
}
