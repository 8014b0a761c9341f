/* The values of -g: groups' names, and event strings such as L1D_REPLACEMENT:PMC0:EDGEDETECT. */
#pragma once

#include "tools/likwid/job.h"

/* Has the job count them. An event string becomes a group file in the job's directory. */
void event_sets_add(struct job *job, const struct strings *sets);
