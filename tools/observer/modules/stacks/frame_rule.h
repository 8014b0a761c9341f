/* Turns a function's entry in the unwind table into the rule at one address. */
#pragma once

#include "tools/observer/modules/stacks/frame_table.h"
#include "tools/observer/modules/stacks/rule.h"

/* The rule holds at least from `address` to `end`. */
bool frame_rule_at(const struct frame_entry *entry, uint64_t address, struct rule_draft *draft,
                   uint64_t *end);
