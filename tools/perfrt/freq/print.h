/* cpufreq policies, for people and for programs. */
#pragma once

#include "tools/perfrt/freq/policy.h"

void freq_print_table(const struct freq_policies *policies);
void freq_print_json(const struct freq_policies *policies);
