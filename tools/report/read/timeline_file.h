/* The rows of the samples beside a record. Nothing in them is trusted. */
#pragma once

#include <stdio.h>

#include "base/timeline_format.h"
#include "tools/report/read/process.h"

struct timeline_file {
    FILE *stream;
    struct timeline_header header;
    struct timeline_row *row; /* the latest; a NUL follows it */
    bool damaged;
};

bool timeline_file_open(struct timeline_file *file, const struct process *process,
                        struct problem *problem);

/* The next row, which is big enough for its type. Null at the end, or at damage. */
const struct timeline_row *timeline_file_next(struct timeline_file *file);

void timeline_file_rewind(struct timeline_file *file);
void timeline_file_close(struct timeline_file *file);
