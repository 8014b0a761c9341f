/* Whether a run's figures may be set against another's. */
#pragma once

#include "tools/report/findings/findings.h"

/* Null if they may. Otherwise a new string that says why not and what to do, and goes on from words
 * such as "the new run ". The regions that its view chooses must be whole too. A single
 * figure may still be unknown: measure_of() tells that. */
char *run_flaw(const struct results *run);
