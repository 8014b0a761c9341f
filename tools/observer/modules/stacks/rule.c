#include "tools/observer/modules/stacks/rule.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

void rule_begin(struct rule_draft *draft, enum rule_kind kind, uint8_t cfa_base, int32_t offset)
{
    draft->rule = (struct rule){(uint8_t)kind, 1, 0, draft->steps, draft->operations};
    draft->steps[0] = (struct step){REGISTER_CFA, cfa_base, .offset = offset};
}

void rule_add(struct rule_draft *draft, struct step step)
{
    for (uint32_t i = 0; i < draft->rule.step_count; i++)
        if (draft->steps[i].target == step.target)
            return;
    draft->steps[draft->rule.step_count++] = step;
}

struct rule *rule_copy(const struct rule *rule)
{
    const size_t steps = rule->step_count * sizeof *rule->steps;
    const size_t operations = rule->operation_count * sizeof *rule->operations;
    struct rule *copy = malloc(sizeof *copy + steps + operations);
    if (!copy)
        return NULL;
    *copy = *rule;
    copy->steps = memcpy(copy + 1, rule->steps, steps);
    copy->operations = memcpy((char *)(copy + 1) + steps, rule->operations, operations);
    return copy;
}

static bool load(const struct stack_copy *stack, uint64_t address, uint64_t *value)
{
    const uint64_t at = address - stack->address;
    if (at >= stack->size || stack->size - at < sizeof *value)
        return false;
    memcpy(value, stack->bytes + at, sizeof *value);
    return true;
}

static bool fetch(const struct registers *frame, uint64_t cfa, uint8_t base, uint64_t *value)
{
    if (base == REGISTER_CFA) {
        *value = cfa;
        return true;
    }
    if (base > REGISTER_CFA || !(frame->known & BIT(base)))
        return machine_constant_register(base, value);
    *value = frame->values[base];
    return true;
}

static bool combine(uint8_t code, uint64_t *left, uint64_t right)
{
    const int64_t a = *left, b = right;
    // clang-format off
    switch (code) {
    case DW_OP_plus:  *left += right; return true;
    case DW_OP_minus: *left -= right; return true;
    case DW_OP_mul:   *left *= right; return true;
    case DW_OP_and:   *left &= right; return true;
    case DW_OP_or:    *left |= right; return true;
    case DW_OP_xor:   *left ^= right; return true;
    case DW_OP_shl:   *left <<= right % 64; return right < 64;
    case DW_OP_shr:   *left >>= right % 64; return right < 64;
    case DW_OP_shra:  *left = a >> right % 64; return right < 64;
    case DW_OP_eq:    *left = a == b; return true;
    case DW_OP_ne:    *left = a != b; return true;
    case DW_OP_lt:    *left = a < b; return true;
    case DW_OP_le:    *left = a <= b; return true;
    case DW_OP_gt:    *left = a > b; return true;
    case DW_OP_ge:    *left = a >= b; return true;
    default:          return false;
    }
    // clang-format on
}

/* A DWARF expression, whose constants have become DW_OP_consts and its registers DW_OP_bregx. */
static bool evaluate(const struct operation *operations, uint32_t count,
                     const struct stack_copy *stack, const struct registers *frame, uint64_t cfa,
                     uint64_t *result)
{
    uint64_t values[RULE_MOST_OPERATIONS];
    uint32_t depth = 0;
    for (const struct operation *at = operations; at < operations + count; at++) {
        if (at->code == DW_OP_consts || at->code == DW_OP_bregx) {
            uint64_t base = 0;
            if (at->code == DW_OP_bregx && !fetch(frame, cfa, at->base, &base))
                return false;
            values[depth++] = base + at->number;
            continue;
        }
        if (depth == 0)
            return false;
        uint64_t *top = &values[depth - 1];
        const uint64_t value = *top;
        if (at->code == DW_OP_deref) {
            if (!load(stack, value, top))
                return false;
        } else if (at->code == DW_OP_plus_uconst) {
            *top += at->number;
        } else if (at->code == DW_OP_neg || at->code == DW_OP_not) {
            *top = ~value + (at->code == DW_OP_neg);
        } else if (at->code == DW_OP_dup) {
            values[depth++] = value;
        } else if (at->code == DW_OP_over && depth > 1) {
            values[depth++] = top[-1];
        } else if (at->code == DW_OP_swap && depth > 1) {
            *top = top[-1];
            top[-1] = value;
        } else if (at->code == DW_OP_drop || (depth > 1 && combine(at->code, top - 1, value))) {
            depth--;
        } else {
            return false;
        }
    }
    *result = depth ? values[depth - 1] : 0;
    return depth > 0;
}

ALWAYS_INLINE bool take_step(const struct rule *rule, const struct step *step,
                             const struct stack_copy *stack, const struct registers *frame,
                             uint64_t cfa, uint64_t *value)
{
    uint64_t sum;
    if (step->operations) {
        if (!evaluate(rule->operations + step->offset, step->operations, stack, frame, cfa, &sum))
            return false;
    } else {
        if (!fetch(frame, cfa, step->base, &sum))
            return false;
        sum += step->offset;
    }
    *value = sum;
    if (!step->loads)
        return true;
    /* Compilers leave a register's rule in place after they have popped it. */
    const uint64_t below = frame->values[REGISTER_SP] - sum;
    if (below - 1 < 128 && BIT(step->target) & PRESERVED_REGISTERS)
        return fetch(frame, cfa, step->target, value);
    return load(stack, sum, value);
}

bool rule_apply(const struct rule *rule, const struct stack_copy *stack,
                const struct registers *frame, struct registers *caller)
{
    uint64_t cfa;
    if (rule->kind == RULE_NONE || !take_step(rule, rule->steps, stack, frame, 0, &cfa))
        return false;
    *caller = *frame;
    caller->values[REGISTER_SP] = cfa;
    caller->known = (frame->known & PRESERVED_REGISTERS) | BIT(REGISTER_SP);
    for (const struct step *step = rule->steps + 1; step < rule->steps + rule->step_count; step++) {
        if (take_step(rule, step, stack, frame, cfa, &caller->values[step->target]))
            caller->known |= BIT(step->target);
        else
            caller->known &= ~BIT(step->target);
    }
    return caller->known & BIT(REGISTER_PC) && caller->known & BIT(REGISTER_SP);
}
