/* The rule at each address of a file, from its unwind table or else its code. One cache of a fixed
 * size serves all processes. The object learns the function too, while its file can be read. */
#pragma once

#include "tools/observer/modules/stacks/object.h"
#include "tools/observer/modules/stacks/rule.h"

/* What these two return lasts until the next call of either. */

/* For an instruction that was interrupted. */
const struct rule *rule_at(struct object *object, uint64_t address);

/* For a return address. Null if nothing returns there: it follows no call, and ends no signal. */
const struct rule *rule_on_return_to(struct object *object, uint64_t address);
