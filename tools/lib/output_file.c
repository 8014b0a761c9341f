#include "tools/lib/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/lib/memory.h"

/* As /dev/stdout is, when that goes to a file. */
static int standard_stream_to(const struct stat *file)
{
    struct stat status;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status) == 0 && status.st_dev == file->st_dev &&
            status.st_ino == file->st_ino)
            return fd;
    return -1;
}

/* Beside the file if it can be, since /tmp may be small. */
static FILE *open_nameless(const char *path)
{
    SCOPED_STRING copy = new_string("%s", path);
    SCOPED_STRING name = new_string("%s/.perfrt-XXXXXX", dirname(copy));
    const int fd = mkostemp(name, O_CLOEXEC);
    if (fd < 0)
        return tmpfile();
    unlink(name);
    return fdopen(fd, "w");
}

bool output_file_open(struct output_file *file, const char *path)
{
    struct stat status;
    *file = (struct output_file){.stream = stdout, .path = path};
    if (!path)
        return true;
    const bool has_text = stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size;
    const int standard = has_text ? standard_stream_to(&status) : -1;
    file->has_earlier = has_text && standard < 0;
    if (file->has_earlier)
        file->stream = access(path, W_OK) == 0 ? open_nameless(path) : NULL;
    else
        file->stream =
            has_text ? fdopen(fcntl(standard, F_DUPFD_CLOEXEC, 0), "w") : fopen(path, "we");
    return file->stream;
}

/* What does not fit is found out before a byte is overwritten. */
static bool copy_into(int to, int from)
{
    const off_t old_size = lseek(to, 0, SEEK_END), size = lseek(from, 0, SEEK_END);
    off_t at = old_size;
    while (at < size && sendfile(to, from, &at, (size_t)(size - at)) > 0)
        continue;
    if (size > old_size && (at < size || fdatasync(to) != 0)) {
        const int error = errno;
        errno = ftruncate(to, old_size) == 0 ? error : errno;
        return false;
    }
    const off_t shared = size < old_size ? size : old_size;
    for (at = lseek(to, 0, SEEK_SET); at < shared;)
        if (sendfile(to, from, &at, (size_t)(shared - at)) <= 0)
            return false;
    return ftruncate(to, size) == 0;
}

/* A copy keeps the file's owner, mode and links, which a rename would not. */
static bool replace_earlier(int fd, const char *path)
{
    const int to = open(path, O_WRONLY | O_CLOEXEC);
    if (to < 0)
        return false;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const bool is_copied = copy_into(to, fd);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return close(to) == 0 && is_copied;
}

bool output_file_finish(struct output_file *file)
{
    const bool is_written =
        fflush(file->stream) == 0 && !ferror(file->stream) &&
        (!file->has_earlier || replace_earlier(fileno(file->stream), file->path));
    return output_file_abandon(file) && is_written;
}

bool output_file_abandon(struct output_file *file)
{
    const bool has_failed = ferror(file->stream);
    return fclose(file->stream) == 0 && !has_failed;
}
