/* From the settings to the plan, with a word to the user on what falls short of them. */
#pragma once

#include "backends/counters/plan.h"
#include "groups/selection.h"

void counting_configure(struct plan *plan, struct selection *selection);
