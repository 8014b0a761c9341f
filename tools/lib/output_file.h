/* A file that a command writes for its user. If an earlier one has that name, the new text waits in
 * a file without a name, so the earlier one outlasts a failure to make it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct output_file {
    FILE *stream;
    const char *path;
    bool has_earlier;
};

/* A null `path` is standard output. False with errno. */
bool output_file_open(struct output_file *file, const char *path);

/* Closes the stream, and puts its text in the place of the earlier file's. False with errno. */
bool output_file_finish(struct output_file *file);

/* In place of that: closes the stream, and leaves an earlier file as it is. */
bool output_file_abandon(struct output_file *file);
