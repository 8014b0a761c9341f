/* Calls, time and bytes for each file.
 *
 * /proc names the descriptor at each call, so there is no table of descriptors that could go
 * stale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/system/own_io.h"

/* Of one process. Further files are summed under TALLY_OTHERS. */
enum { IO_MOST_FILES = 4096 };

struct io_file;

/* What the descriptor refers to at this moment; null without memory. It lasts until the process
 * forks. Nothing is remembered by number, so no way to close or replace one can mislead it. */
struct io_file *io_file_of(int fd);

/* Stands for all that could not be opened. */
struct io_file *io_file_unopened(void);

/* These take a null `file` too. A channel is a pipe, named or not, a socket, a terminal or an
 * event: a call on it waits for somebody else. */
bool io_file_is_channel(const struct io_file *file);
void io_file_add_call(struct io_file *file, uint64_t ns);
void io_file_add_bytes(struct io_file *file, struct io_bytes bytes);

/* In a forked child. */
void io_files_forget(void);
