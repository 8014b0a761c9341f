/* The file that takes one process's samples (base/records/timeline_format.h). */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/compiler.h"
#include "base/records/timeline_format.h"

struct sample_file {
    char path[PATH_MAX];
    FILE *out; /* null if it cannot be written, or another sampler does it */
};

/* Creating the file decides which sampler takes a process that several see. Rows may follow at
 * once: room is left for the header. */
bool sample_file_create(struct sample_file *file);

void sample_file_put_header(const struct sample_file *file, const struct timeline_header *header);
void sample_file_add_row(const struct sample_file *file, const struct timeline_row *row);
PRINTF(2, 3) void sample_file_add_problem(const struct sample_file *file, const char *format, ...);

/* Warns if something was not written. */
void sample_file_close(struct sample_file *file);
