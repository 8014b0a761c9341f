/* The rows of the samples beside a record. Nothing in them is trusted. */
#pragma once

#include <stdio.h>

#include "base/records/timeline_format.h"
#include "tools/report/read/process.h"

struct timeline_file {
    FILE *stream;
    struct timeline_header header;
    struct timeline_row *row; /* the latest; a NUL follows it */
    bool damaged;
};

/* After a failure it has no stream, and no rows. */
bool timeline_file_open(struct timeline_file *file, const struct process *process,
                        struct problem *problem);

/* The next row, which is big enough for its type. Null at the end, or at damage. */
const struct timeline_row *timeline_file_next(struct timeline_file *file);
