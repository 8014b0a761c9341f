#include "tools/likwid/cpus.h"

#include <stdio.h>
#include <stdlib.h>

#include "pinning/expression.h"
#include "tools/lib/program.h"
#include "tools/lib/strings.h"
#include "tools/likwid/commands.h"

const struct machine *cpus_machine(void)
{
    static struct machine machine;
    struct problem problem;
    struct cpuset usable;

    if (machine.topology)
        return &machine;
    const struct topology *topology = topology_get(&problem);
    if (!topology)
        give_up("%s", problem.text);
    if (getenv("LIKWID_IGNORE_CPUSET"))
        affinity_reachable(&usable);
    else
        affinity_get(0, &usable);
    machine_init(&machine, topology, &usable);
    return &machine;
}

static _Noreturn void refuse(struct span expression, struct problem *problem)
{
    domains_explain(cpus_machine(), problem);
    give_up("cannot use the CPUs '%.*s': %s", SPAN_ARGS(expression), problem->text);
}

const char *cpus_translate(struct span expression, bool quiet)
{
    static bool announced;
    const struct machine *machine = cpus_machine();
    struct cpuset allowed;
    const uint32_t count = domain_cpus(machine, WHOLE_NODE, &allowed);
    const bool restricted = count < machine->topology->cpu_count && !getenv("LIKWID_IGNORE_CPUSET");
    const char *result = "";
    struct problem problem;
    struct term term;

    for (struct span rest = expression, part; span_next(&rest, '@', &part);) {
        if (!term_parse(&term, part, &problem))
            refuse(expression, &problem);
        const bool logical = restricted && term.form == TERM_NUMBERS;
        if (logical && !quiet && !announced)
            complain("this process has a cpuset of %u CPUs, so plain numbers count within it; "
                     "LIKWID_IGNORE_CPUSET=1 makes them the OS's",
                     count);
        announced |= logical;
        result = new_string("%s%s%s%.*s", result, result[0] ? "@" : "", logical ? "L:N:" : "",
                            (int)part.length, part.at);
    }
    return result;
}

static bool add_term(struct span text, bool quiet, struct cpu_list *list, struct problem *problem)
{
    const struct machine *machine = cpus_machine();
    struct term term;
    bool valid = term_parse(&term, text, problem);

    if (valid && term.form != TERM_NUMBERS && !(term.form == TERM_INDICES && quiet))
        return expression_evaluate(text, machine, list, problem);
    for (uint32_t i = 0; valid && i < term.numbers.count; i++) {
        const uint32_t number = term.numbers.cpus[i];
        char one[32] = "";

        if (term.form == TERM_INDICES) {
            text_append(one, sizeof one, "%s:%u", domain_name(term.domain).text, number);
            valid = expression_evaluate(span_of(one), machine, list, problem);
        } else if (cpuset_has(&machine->allowed, number)) {
            valid = cpu_list_add(list, number, problem);
        } else {
            complain("CPU %u is left out: it does not exist, or this job may not use it", number);
        }
    }
    return valid;
}

struct cpu_list cpus_resolve(const char *expression, bool quiet)
{
    struct cpu_list list = {0};
    struct problem problem;

    quiet |= getenv("LIKWID_SILENT") != NULL;
    struct span rest = span_of(cpus_translate(span_of(expression), quiet));
    for (struct span term; span_next(&rest, '@', &term);)
        if (!add_term(term, quiet, &list, &problem))
            refuse(span_of(expression), &problem);
    if (!list.count) {
        problem_set(&problem, "none is left");
        refuse(span_of(expression), &problem);
    }
    return list;
}

void cpus_print(const struct cpu_list *list, const char *delimiter)
{
    for (uint32_t i = 0; i < list->count; i++)
        print("%s%u", i ? delimiter : "", list->cpus[i]);
    putchar('\n');
}

void cpus_print_domains(const char *delimiter)
{
    const struct machine *machine = cpus_machine();
    struct problem problem;

    for (struct domain domain = WHOLE_NODE; domain.kind < DOMAIN_KINDS; domain.kind++) {
        for (domain.index = 0; domain.index < machine->topology->domain_count[domain.kind];
             domain.index++) {
            struct cpu_list list = {0};

            if (!domain_list(machine, domain, ORDER_COMPACT, &list, &problem))
                give_up("%s", problem.text);
            printf("Domain %s:\n\t", domain_name(domain).text);
            cpus_print(&list, delimiter);
            putchar('\n');
        }
    }
}
