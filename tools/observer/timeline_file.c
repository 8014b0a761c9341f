#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/observer/timeline.h"

enum { MOST_WAITING_BYTES = 64 << 10 };

void sample_file_begin(struct sample_file *file, const char *record, uint64_t start_unix_ns,
                       uint32_t events)
{
    struct timeline_header header = {
        .version = TIMELINE_VERSION, .events = events, .start_unix_ns = start_unix_ns};
    memcpy(header.magic, TIMELINE_MAGIC, sizeof header.magic);
    file->path = new_string("%.*s" TIMELINE_SUFFIX, (int)(strrchr(record, '.') - record), record);
    sample_file_add(file, &header, sizeof header);
}

void sample_file_add(struct sample_file *file, const void *bytes, size_t size)
{
    if (file->size + size > file->room) {
        file->room = 2 * (file->size + size);
        file->bytes = resize_array(file->bytes, file->room, 1);
    }
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

void sample_file_add_problem(struct sample_file *file, const char *text)
{
    const struct timeline_row row = {TIMELINE_PROBLEM, (uint16_t)(sizeof row + strlen(text)), 0};
    sample_file_add(file, &row, sizeof row);
    sample_file_add(file, text, strlen(text));
}

static int append(struct sample_file *file)
{
    if (!file->exists) {
        SCOPED_STRING directory =
            new_string("%.*s", (int)(path_file_name(file->path) - 1 - file->path), file->path);
        directory_make(directory, UINT32_MAX);
    }
    const int fd = file_open(file->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK |
                                             (file->exists ? 0 : O_CREAT | O_EXCL));
    if (fd < 0)
        return fd;
    file->exists = true;
    const off_t end = lseek(fd, 0, SEEK_END);
    const int error = end < 0 ? -errno : file_write_at(fd, file->bytes, file->size, (uint64_t)end);
    return close(fd) != 0 && !error ? -errno : error;
}

void sample_file_flush(struct sample_file *file)
{
    const int error = file->size && !file->has_failed ? append(file) : 0;
    file->size = 0;
    file->flushed_ns = clock_ns(CLOCK_MONOTONIC);
    if (!error)
        return;
    file->has_failed = true;
    SCOPED_STRING warning = new_string("a timeline ends early, as it cannot be written: %s; free "
                                       "some space, or choose a longer interval",
                                       error_text(error));
    host_note(warning);
}

void sample_file_flush_if_due(struct sample_file *file)
{
    if (file->size > MOST_WAITING_BYTES ||
        clock_ns(CLOCK_MONOTONIC) > file->flushed_ns + NS_PER_SECOND)
        sample_file_flush(file);
}

void sample_file_forget(struct sample_file *file)
{
    release(file->path);
    release(file->bytes);
    *file = (struct sample_file){0};
}
