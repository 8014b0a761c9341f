/* What perfrt itself has read and written in this process, which the kernel counts as the
 * program's. */
#pragma once

#include <stdint.h>

enum { RUSAGE_BLOCK = 512, OWN_IO_SHARES = 32 };

struct io_bytes {
    uint64_t read, written;
};

struct own_io {
    /* A helper's bytes join those of the process when it ends, but never those of a thread. */
    struct io_bytes in_threads, in_helpers;
    uint64_t storage_written; /* by threads */
};

/* After any system call, whose first argument is `fd`. */
void own_io_note(long number, long fd, long result);

/* For reads by sys3(). Negative `bytes` take back what was added ahead of one that failed. */
void own_io_add_read(long fd, long bytes);

/* What the calling thread has sent towards storage so far, and the end of a part of perfrt's. */
uint64_t own_io_storage_mark(void);
void own_io_note_storage(uint64_t mark);

struct own_io own_io_so_far(void);
