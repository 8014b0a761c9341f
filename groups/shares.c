/* The formula is evaluated twice, with even and with uneven shares. Its numbers are residues of a
 * large prime, so nothing is rounded. What is not + - * / or a sum is a hash of its arguments, and
 * so differs as soon as one of them does. */
#include "groups/formula.h"

#include "base/text/ascii.h"

#define PRIME ((UINT64_C(1) << 61) - 1)

static uint64_t plus(uint64_t a, uint64_t b)
{
    return (a + b) % PRIME;
}

static uint64_t minus(uint64_t a, uint64_t b)
{
    return plus(a, PRIME - b);
}

static uint64_t times(uint64_t a, uint64_t b)
{
    const __uint128_t product = (__uint128_t)a * b;
    return plus((uint64_t)product & PRIME, (uint64_t)(product >> 61));
}

static uint64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base = times(base, base))
        if (exponent & 1)
            result = times(result, base);
    return result;
}

static uint64_t divided(uint64_t a, uint64_t b)
{
    return times(a, power(b, PRIME - 2));
}

static uint64_t hashed(uint64_t a, uint64_t b)
{
    uint64_t bits = (a + 1) * UINT64_C(0x9e3779b97f4a7c15) + b;
    for (int round = 0; round < 2; round++)
        bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return bits % PRIME;
}

/* 64, 64.0 and 6.4e1 are one number. */
static uint64_t number_in(struct span text)
{
    uint64_t number = 0, scale = 1, exponent = 0;
    bool in_fraction = false;
    for (; text.length && ascii_lower(text.at[0]) != 'e'; text.at++, text.length--) {
        if (text.at[0] != '.')
            number = plus(times(number, 10), (uint64_t)(text.at[0] - '0'));
        scale = times(scale, in_fraction ? 10 : 1);
        in_fraction |= text.at[0] == '.';
    }
    const bool negative = span_skip(&text, "e-");
    if (negative || span_skip(&text, "e+") || span_skip(&text, "e"))
        span_to_number(text, 10, &exponent);
    return (negative ? divided : times)(divided(number, scale), power(10, exponent));
}

struct machine {
    const struct group *group;
    bool uneven;
    uint32_t count;
    uint64_t values[FORMULA_MAX_VALUES];
};

static uint64_t counter_value(const struct machine *machine, uint32_t which)
{
    const struct group_share share = machine->group->counters[which].share;
    const uint64_t even = hashed(STEP_COUNTER, share.parts ? share.first : which);
    if (!share.parts || !machine->uneven)
        return even;
    /* Each part takes something from the next. */
    return minus(plus(even, hashed(even, share.part)),
                 hashed(even, (share.part + 1U) % share.parts));
}

static uint64_t combined(const struct formula_step *step, const uint64_t *operands)
{
    uint64_t sum = 0, hash = hashed(step->kind, step->which);
    for (uint32_t i = 0; i < step->operands; i++) {
        sum = plus(sum, operands[i]);
        hash = hashed(hash, operands[i]);
    }
    if (step->kind == STEP_NEGATE)
        return minus(0, sum);
    if (step->kind == STEP_FUNCTION)
        return step->which == FUNCTION_SUM    ? sum
               : step->which == FUNCTION_MEAN ? divided(sum, step->operands)
                                              : hash;
    switch (step->kind == STEP_OPERATOR ? step->which : 0) {
    case '+':
        return sum;
    case '-':
        return minus(operands[0], operands[1]);
    case '*':
        return times(operands[0], operands[1]);
    case '/':
        /* A difference of two shares is 0 only while they are even. */
        return operands[1] ? divided(operands[0], operands[1]) : hash;
    default:
        return hash;
    }
}

static void run_step(const struct formula_step *step, void *context)
{
    struct machine *const machine = context;
    machine->count -= step->operands;
    uint64_t *const top = &machine->values[machine->count++];
    *top = step->kind == STEP_NUMBER    ? number_in(step->text)
           : step->kind == STEP_COUNTER ? counter_value(machine, step->which)
                                        : combined(step, top);
}

static uint64_t value_of(const struct group *group, struct span formula, bool uneven,
                         struct problem *scratch)
{
    struct machine machine = {.group = group, .uneven = uneven};
    formula_parse(group, formula, run_step, &machine, scratch);
    return machine.values[0];
}

bool shares_only_add_up(const struct group *group, struct span formula, struct problem *scratch)
{
    return value_of(group, formula, false, scratch) == value_of(group, formula, true, scratch);
}
