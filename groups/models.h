/* The table of processor models, groups/data/cpus.txt. */
#pragma once

#include <stdbool.h>

#include "base/text/text.h"

struct model {
    struct span pattern;     /* a shell-style glob over a CPU's ID */
    struct span directories; /* comma-separated */
    struct span name;
};

/* The text of the built-in table. */
struct span models_built_in(void);

/* The text of groups/data/NAME.txt, a table of the same form. */
struct span models_table(const char *name);

/* Moves the next line of a table from `rest` into `model`. */
bool models_next(struct span *rest, struct model *model);

/* The first line that matches the whole ID, in any letter case. */
bool models_find(struct span table, const char *cpu, struct model *model);
