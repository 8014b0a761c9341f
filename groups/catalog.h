/* Where groups come from: users' files, and the built-in ones of each processor model. */
#pragma once

#include <stdbool.h>

#include "base/machine/machine.h"
#include "base/text/text.h"

/* Start with {0} for this machine, which is identified only if that matters. */
struct catalog {
    char cpu[CPU_ID_SIZE];   /* empty if it cannot be read */
    bool identified;         /* the rest is known */
    struct span model;       /* the display name; empty if cpus.txt has no line for it */
    struct span directories; /* comma-separated, without generic */
};

/* All text lasts. */
struct group_source {
    const char *name;
    const char *path; /* of a user's file; null if built in */
    struct span text;
};

/* Chooses a processor by an ID such as cpu_id_read() gives; null is this machine's. */
void catalog_identify(struct catalog *catalog, const char *cpu);

/* `name` is a path if it holds a slash or ends in .txt. Names ignore letter case. */
bool catalog_find(struct catalog *catalog, struct span name, struct group_source *source,
                  struct problem *problem);

/* Visits each name that catalog_find() knows, once, in alphabetical order. */
void catalog_each(struct catalog *catalog, void (*visit)(const char *name, void *context),
                  void *context);

bool catalog_is_path(struct span name);
