#include "tools/lib/option_values.h"

#include "base/text/text.h"
#include "pinning/resolve.h"
#include "tools/lib/program.h"

bool amount_parse(struct span text, const struct unit units[], double *amount)
{
    struct span rest = span_trim(text);
    double number = 0;
    decimal_take(&rest, &number);
    for (; units->name; units++)
        if (span_is(span_trim(rest), units->name)) {
            *amount = number * units->factor;
            return number > 0;
        }
    return false;
}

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
