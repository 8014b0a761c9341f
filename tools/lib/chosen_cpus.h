/* The -c option of commands that work on CPUs themselves, with no ranks to split them among. */
#pragma once

#include "pinning/cpu_list.h"

/* Domain forms index the CPUs that this process inherited. With `usable`, others are refused. A
 * fault ends the program. */
struct cpu_list chosen_cpus(const char *expression, const struct cpuset *usable);
