/* Tells from samples of OpenMP's work that passed no hook. */
#pragma once

#include "tools/report/reduce/constructs.h"

/* Why some constructs are missing, by the runtime's word or by samples; null if none seems to be.
 */
const char *why_constructs_are_unseen(const struct process *process);

/* False without a profile: their CPU time alone may be the runtime's spinning. */
bool workers_did_unseen_work(const struct process *process, const struct process_teams *teams);
