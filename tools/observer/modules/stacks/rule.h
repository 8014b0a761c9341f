/* How to get from a frame's registers to its caller's. Registers have their DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/observer/modules/stacks/machine.h"

/* The canonical frame address, which is the stack pointer before the call, counts as a register. */
enum { REGISTER_CFA = REGISTER_COUNT, RULE_MOST_OPERATIONS = 64 };

struct registers {
    uint64_t values[REGISTER_COUNT + 1];
    uint64_t known; /* a bit for each */
};

struct stack_copy {
    uint64_t address;
    const char *bytes;
    size_t size;
};

/* The target is the base register plus the offset, or what the stack has there. */
struct step {
    uint8_t target, base;
    bool loads;
    uint8_t operations; /* if any, an expression gives that sum, and `offset` is its position */
    int32_t offset;
};

struct operation {
    uint8_t code, base;
    int64_t number;
};

/* A guess is a call whose rule comes from the code, for want of a table. */
enum rule_kind { RULE_NONE, RULE_CALL, RULE_GUESS, RULE_SIGNAL, RULE_OUTERMOST };

/* The first step gives the CFA. A register without a step keeps its value if calls preserve it. */
struct rule {
    uint8_t kind, step_count, operation_count;
    const struct step *steps;
    const struct operation *operations;
};

/* Room to build one. */
struct rule_draft {
    struct rule rule;
    struct step steps[REGISTER_COUNT + 1];
    struct operation operations[RULE_MOST_OPERATIONS];
};

void rule_begin(struct rule_draft *draft, enum rule_kind kind, uint8_t cfa_base, int32_t offset);

/* The first step for a register holds. */
void rule_add(struct rule_draft *draft, struct step step);

static inline void rule_add_saved(struct rule_draft *draft, uint8_t target, int32_t from_cfa)
{
    rule_add(draft, (struct step){target, REGISTER_CFA, .loads = true, .offset = from_cfa});
}

/* One allocation, or null. */
struct rule *rule_copy(const struct rule *rule);

/* False unless it finds the caller's stack pointer and address. */
bool rule_apply(const struct rule *rule, const struct stack_copy *stack,
                const struct registers *frame, struct registers *caller);
