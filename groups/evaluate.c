#include "groups/formula.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct machine {
    const struct group *group;
    const struct formula_inputs *inputs;
    double values[FORMULA_MAX_VALUES];
    uint32_t count;
    bool undefined; /* sticks, as max(), 0^x and 1/x would hide a missing value */
};

static double number_in(struct span text)
{
    static _Atomic(locale_t) c_locale;
    if (!c_locale)
        c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *digits = strndup(text.at, text.length);
    const double number = digits && c_locale ? strtod_l(digits, NULL, c_locale) : NAN;
    free(digits);
    return number;
}

static double operate(uint32_t symbol, double left, double right)
{
    switch (symbol) {
    case '+':
        return left + right;
    case '-':
        return left - right;
    case '*':
        return left * right;
    case '/':
        return right != 0 ? left / right : NAN;
    case '%':
        return fmod(left, right);
    default:
        return pow(left, right);
    }
}

static int compare_values(const void *a, const void *b)
{
    const double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static double statistic(enum formula_function function, double *values, uint32_t count)
{
    double sum = 0, squares = 0;
    qsort(values, count, sizeof *values, compare_values);
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    const double mean = sum / count;
    switch (function) {
    case FUNCTION_MIN:
        return values[0];
    case FUNCTION_MAX:
        return values[count - 1];
    case FUNCTION_SUM:
        return sum;
    case FUNCTION_MEAN:
        return mean;
    case FUNCTION_MEDIAN:
        return (values[(count - 1) / 2] + values[count / 2]) / 2;
    default:
        for (uint32_t i = 0; i < count; i++)
            squares += (values[i] - mean) * (values[i] - mean);
        return count > 1 ? squares / (count - 1) : NAN;
    }
}

static double call(enum formula_function function, double *arguments, uint32_t count)
{
    static double (*const of_one[FUNCTION_MIN])(double) = {
        [FUNCTION_ABS] = fabs,  [FUNCTION_FLOOR] = floor, [FUNCTION_CEIL] = ceil,
        [FUNCTION_SQRT] = sqrt, [FUNCTION_CBRT] = cbrt,   [FUNCTION_EXP] = exp,
        [FUNCTION_LOG] = log,   [FUNCTION_SIN] = sin,     [FUNCTION_COS] = cos,
        [FUNCTION_TAN] = tan,   [FUNCTION_ASIN] = asin,   [FUNCTION_ACOS] = acos,
        [FUNCTION_ATAN] = atan,
    };
    return function < FUNCTION_MIN ? of_one[function](arguments[0])
                                   : statistic(function, arguments, count);
}

static double variable_value(const struct formula_inputs *inputs, enum formula_variable variable)
{
    const double values[VARIABLE_COUNT] = {
        [VARIABLE_TIME] = inputs->time,
        [VARIABLE_INVERSE_CLOCK] = inputs->inverse_clock,
        [VARIABLE_SOCKETS] = inputs->sockets,
        [VARIABLE_NUMA_DOMAINS] = inputs->numa_domains,
        [VARIABLE_TRUE] = 1,
        [VARIABLE_FALSE] = 0,
    };
    return values[variable];
}

static double counter_value(const struct machine *machine, uint32_t which)
{
    const struct group_counter *const counter = &machine->group->counters[which];
    const double *const counts = machine->inputs->counts;
    if (counter->whole)
        return operate('/', counts[which], counts[counter->whole - 1]);
    return counter->share.parts ? counts[which] / (counter->share.parts * counter->share.weight)
                                : counts[which];
}

static double step_value(const struct formula_step *step, const struct machine *machine,
                         double *operands)
{
    switch (step->kind) {
    case STEP_NUMBER:
        return number_in(step->text);
    case STEP_COUNTER:
        return counter_value(machine, step->which);
    case STEP_VARIABLE:
        return variable_value(machine->inputs, step->which);
    case STEP_NEGATE:
        return -operands[0];
    case STEP_OPERATOR:
        return operate(step->which, operands[0], operands[1]);
    default:
        return call(step->which, operands, step->operands);
    }
}

static void run_step(const struct formula_step *step, void *context)
{
    struct machine *machine = context;
    if (machine->undefined)
        return;
    machine->count -= step->operands;
    const double value = step_value(step, machine, &machine->values[machine->count]);
    machine->values[machine->count++] = value;
    machine->undefined = !isfinite(value);
}

static double result_of(const struct machine *machine)
{
    return machine->undefined        ? NAN
           : machine->values[0] == 0 ? 0
                                     : machine->values[0]; /* never -0 */
}

double formula_evaluate(const struct group *group, struct span formula,
                        const struct formula_inputs *inputs)
{
    struct machine machine = {.group = group, .inputs = inputs};
    struct problem problem;
    return formula_parse(group, formula, run_step, &machine, &problem) ? result_of(&machine) : NAN;
}

double formula_run(const struct group *group, const struct formula_step steps[], uint32_t count,
                   const struct formula_inputs *inputs)
{
    struct machine machine = {.group = group, .inputs = inputs};
    for (uint32_t i = 0; i < count; i++)
        run_step(&steps[i], &machine);
    return result_of(&machine);
}
