/* The -c option of commands that work on CPUs themselves, with no ranks to split them among. */
#pragma once

#include "pinning/cpu_list.h"

/* Domain forms index the CPUs that this process inherited. With `usable`, others are refused. */
bool chosen_cpus(const char *expression, const struct cpuset *usable, struct cpu_list *list,
                 struct problem *problem);
