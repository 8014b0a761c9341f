#include "pinning/expression.h"

#include "base/system/memory.h"

static bool list_members(const struct machine *machine, struct domain domain, enum cpu_order order,
                         struct cpu_list *members, struct problem *problem)
{
    const uint32_t before = members->count;
    if (domain.index >= domain_count(machine->topology, domain.kind))
        return problem_set(problem, "there is no %s", domain_name(domain).text);
    return domain_list(machine, domain, order, members, problem) &&
           (members->count > before ||
            problem_set(problem, "%s has no CPU that this process may use",
                        domain_name(domain).text));
}

static bool select_indices(const struct term *term, const struct machine *machine,
                           struct cpu_list *list, struct problem *problem)
{
    struct cpu_list members = {0};
    if (!list_members(machine, term->domain, ORDER_CORES_FIRST, &members, problem))
        return false;
    if (term->numbers.count > members.count)
        return problem_set(problem, "it asks for %u CPUs, and %s has %u", term->numbers.count,
                           domain_name(term->domain).text, members.count);
    for (uint32_t i = 0; i < term->numbers.count; i++)
        if (!cpu_list_add(list, members.cpus[term->numbers.cpus[i] % members.count], problem))
            return false;
    return true;
}

static bool select_strided(const struct term *term, const struct machine *machine,
                           struct cpu_list *list, struct problem *problem)
{
    struct cpu_list members = {0};
    struct cpuset all;
    if (!list_members(machine, term->domain, ORDER_COMPACT, &members, problem))
        return false;
    if (term->offset >= members.count)
        return problem_set(problem, "the offset %u is beyond the %u CPUs of %s", term->offset,
                           members.count, domain_name(term->domain).text);

    uint32_t left = term->count ? term->count : domain_cpus(machine, WHOLE_NODE, &all);
    for (uint32_t start = term->offset; left; start += term->stride) {
        if (start >= members.count)
            start = term->offset;
        for (uint32_t i = start; left && i < start + term->chunk && i < members.count; i++, left--)
            if (!cpu_list_add(list, members.cpus[i], problem))
                return false;
    }
    return true;
}

/* One domain's CPUs within a list of all domains', and how many of them were dealt. */
struct hand {
    uint32_t start, size, dealt;
};

/* Keeps the cores-first choice, but with each core's CPUs adjacent. */
static bool add_compactly(const struct machine *machine, const struct cpu_list *chosen,
                          struct cpu_list *list, struct problem *problem)
{
    struct machine part = {.topology = machine->topology};
    cpu_list_to_set(chosen, &part.allowed);
    return domain_list(&part, WHOLE_NODE, ORDER_COMPACT, list, problem);
}

/* Deals CPUs from the domains in turn, passing over those that have run out. */
static bool select_spread(const struct term *term, const struct machine *machine,
                          struct cpu_list *list, struct problem *problem)
{
    const enum domain_kind kind = term->domain.kind;
    const uint32_t domains = domain_count(machine->topology, kind);
    struct machine rest = *machine; /* GPUs can have the same CPUs, which are dealt once */
    if (!domains)
        return problem_set(problem, "there is no %s", domain_name((struct domain){kind, 0}).text);
    const enum cpu_order order = term->form == TERM_BALANCED ? ORDER_COMPACT : ORDER_CORES_FIRST;
    struct cpu_list members = {0};
    struct hand *hands = memory_keep(domains * sizeof *hands);
    if (!hands)
        return problem_set(problem, "there is no memory for it");
    for (uint32_t i = 0; i < domains; i++) {
        hands[i].start = members.count;
        if (!domain_list(&rest, (struct domain){kind, i}, order, &members, problem))
            return false;
        hands[i].size = members.count - hands[i].start;
        for (uint32_t at = hands[i].start; at < members.count; at++)
            rest.allowed.words[members.cpus[at] / 64] &= ~(UINT64_C(1) << members.cpus[at] % 64);
    }

    uint32_t left = term->count ? term->count : members.count;
    if (!left)
        return problem_set(problem, "it selects no CPU");
    if (left > members.count)
        return problem_set(problem, "it asks for %u CPUs, and there are %u", left, members.count);
    for (uint32_t i = 0; left; i = (i + 1) % domains) {
        if (hands[i].dealt == hands[i].size)
            continue;
        const uint32_t cpu = members.cpus[hands[i].start + hands[i].dealt++];
        left--;
        if (term->form == TERM_SCATTER && !cpu_list_add(list, cpu, problem))
            return false;
    }
    for (uint32_t i = 0; term->form != TERM_SCATTER && i < domains; i++) {
        const struct cpu_list chosen = cpu_list_part(&members, hands[i].start, hands[i].dealt);
        if (!add_compactly(machine, &chosen, list, problem))
            return false;
    }
    return true;
}

static bool select_cpus(const struct term *term, const struct machine *machine,
                        struct cpu_list *list, struct problem *problem)
{
    switch (term->form) {
    case TERM_NUMBERS:
        for (uint32_t i = 0; i < term->numbers.count; i++)
            if (!cpu_list_add(list, term->numbers.cpus[i], problem))
                return false;
        return true;
    case TERM_INDICES:
        return select_indices(term, machine, list, problem);
    case TERM_DOMAIN:
        return list_members(machine, term->domain, ORDER_COMPACT, list, problem);
    case TERM_STRIDED:
        return select_strided(term, machine, list, problem);
    default:
        return select_spread(term, machine, list, problem);
    }
}

/* Names the term, unless it is the whole expression, which the caller quotes. */
static bool blame(struct span term, struct span whole, struct problem *problem)
{
    return term.length && term.length < whole.length &&
           problem_set(problem, "in '%.*s', %s", SPAN_ARGS(term), problem->text);
}

bool expression_check(struct span text, bool *uses_domains, struct problem *problem)
{
    struct term term;
    for (struct span rest = text, part; span_next(&rest, '@', &part);) {
        if (!term_parse(&term, part, problem))
            return blame(part, text, problem);
        *uses_domains |= term.form != TERM_NUMBERS;
        if (term.domain.kind == DOMAIN_GPU)
            topology_want_devices();
    }
    return true;
}

bool expression_evaluate(struct span text, const struct machine *machine, struct cpu_list *list,
                         struct problem *problem)
{
    struct term term;
    for (struct span rest = text, part; span_next(&rest, '@', &part);)
        if (!term_parse(&term, part, problem) || !select_cpus(&term, machine, list, problem))
            return blame(part, text, problem);
    return true;
}
