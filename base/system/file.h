/* Files, through system calls alone. Failures are negative errnos. Inside a program, the functions
 * that take or give a descriptor need base/system/private_table.h; the others see to that
 * themselves. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FILE_PARTIAL_SUFFIX ".part"

/* Always close-on-exec. New files get the mode that the umask leaves. */
int file_open(const char *path, int flags);
void file_close(int fd);

/* Reads at most size - 1 bytes, terminates them and returns their number. */
long file_read_text(const char *path, char *buffer, size_t size);

/* Past the file size limit this gives -EFBIG, not SIGXFSZ. */
int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Creates `partial` exclusively, has `fill` write it and renames it to `name`, so that no reader
 * and no kill finds half a file. Both names are relative to `directory`. Returns a descriptor. */
int file_create_whole(int directory, const char *name, const char *partial,
                      int (*fill)(int fd, void *context), void *context);

/* Makes a directory and at most `parents` of those above it. One that exists is no failure. */
int directory_make(const char *path, uint32_t parents);

/* Calls `visit` with each name in a directory that does not start with a dot. */
int directory_each(const char *path, void (*visit)(const char *name, void *context), void *context);
