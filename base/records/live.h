/* The records of the processes that run on this host now. For the commands, not for the runtime. */
#pragma once

#include <stdbool.h>

struct live_record {
    const char *path;        /* where it lies, which may be the spool */
    const char *destination; /* where it will lie in the end */
    int fd;                  /* open for reading, during the visit */
};

/* Visits those under a result directory or a run's directory, and those bound for there. Needs
 * settings_load(). */
void live_records_each(const char *directory,
                       void (*visit)(const struct live_record *record, void *context),
                       void *context);

/* Whether its writer still holds it. */
bool live_record_is_held(int fd);
