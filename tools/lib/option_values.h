/* Values that the options of several commands take. */
#pragma once

#include <stdbool.h>

#include "base/text/text.h"
#include "pinning/cpu_list.h"

/* ---- Numbers with a unit, as users type them: "2.4GHz", "512 MiB", "20ms". */

struct unit {
    const char *name; /* "" admits a bare number */
    double factor;
};

/* `units` ends with a null name. Letter case and blanks do not matter. The amount is above 0. */
bool amount_parse(struct span text, const struct unit units[], double *amount);

/* ---- The -c option of commands that work on CPUs themselves, with no ranks to
 * split them among. */

/* Domain forms index the CPUs that this process inherited. With `usable`, others are refused. A
 * fault ends the program. */
struct cpu_list chosen_cpus(const char *expression, const struct cpuset *usable);
