/* Changes cpufreq policies for the length of a command. */
#pragma once

#include "tools/perfrt/freq/request.h"

/* Touches no CPU outside `cpus`. Ends as the command did, or with 125. */
int freq_hold(const struct freq_wish *wish, const struct cpuset *cpus,
              struct freq_policies *policies, char *const command[]);
