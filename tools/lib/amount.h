/* Numbers with a unit, as users type them: "2.4GHz", "512 MiB", "20ms". */
#pragma once

#include <stdbool.h>

#include "base/text.h"

struct unit {
    const char *name; /* "" admits a bare number */
    double factor;
};

/* `units` ends with a null name. Letter case and blanks do not matter. The amount is above 0. */
bool amount_parse(struct span text, const struct unit units[], double *amount);
