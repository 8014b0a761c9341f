/* Tells from samples that OpenMP's workers were not idle outside the constructs that were seen. */
#pragma once

#include "tools/report/reduce/constructs.h"

/* False without a profile: their CPU time alone may be the runtime's spinning. */
bool workers_did_unseen_work(const struct process *process, const struct process_teams *teams);
