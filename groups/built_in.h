/* The files of groups/data/, which groups/embed turns into C. No pointers, so no relocations. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/text/text.h"

enum { BUILT_IN_NAME_SIZE = 32 };

struct built_in_file {
    char directory[BUILT_IN_NAME_SIZE]; /* empty for a table, such as cpus.txt */
    char name[BUILT_IN_NAME_SIZE];      /* without .txt */
    uint32_t offset, length;            /* in built_in_text */
};

extern const struct built_in_file built_in_files[];
extern const uint32_t built_in_count;
extern const unsigned char built_in_text[];

/* ---- models.c: the table of processor models, groups/data/cpus.txt. */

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
