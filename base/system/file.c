#include "base/system/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/compiler.h"
#include "base/system/memory.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"

int file_open(const char *path, int flags)
{
    INVARIANT(table_is_private());
    static const char self[] = "/proc/self/";
    char in_parent[128];
    if (helper_process_parent() && !strncmp(path, self, strlen(self))) {
        snprintf(in_parent, sizeof in_parent, "/proc/%s/%s", helper_process_parent(),
                 path + strlen(self));
        path = in_parent;
    }
    return (int)sys(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

void file_close(int fd)
{
    sys(close, fd);
}

/* A file's bytes, or a directory's entries, in memory. */
struct contents {
    const char *path;
    char *bytes;
    size_t size, used;
};

static int read_text(void *context)
{
    struct contents *text = context;
    const int fd = file_open(text->path, O_RDONLY);
    if (fd < 0)
        return fd;
    long got = 0;
    while (text->used + 1 < text->size &&
           (got = sys(read, fd, text->bytes + text->used, text->size - text->used - 1)) > 0)
        text->used += (size_t)got;
    file_close(fd);
    return got < 0 ? (int)got : 0;
}

long file_read_text(const char *path, char *buffer, size_t size)
{
    struct contents text = {path, buffer, size, 0};
    int error = with_private_table(read_text, &text);
    if (error == -EMFILE)
        error = with_helpers_table(read_text, &text);
    buffer[text.used] = '\0';
    return error ? error : (long)text.used;
}

int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    sys(prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    if (offset + size > limit.rlim_cur)
        return -EFBIG;
    for (size_t done = 0; done < size;) {
        const long wrote =
            sys(pwrite64, fd, (const char *)bytes + done, size - done, offset + done);
        if (wrote <= 0)
            return wrote < 0 ? (int)wrote : -ENOSPC;
        done += (size_t)wrote;
    }
    return 0;
}

/* A network file system reports a full disk or quota only when a descriptor is closed. */
static int flush(int fd)
{
    const long copy = sys(fcntl, fd, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? 0 : (int)sys(close, copy);
}

int file_create_whole(int directory, const char *name, const char *partial,
                      int (*fill)(int fd, void *context), void *context)
{
    const int fd =
        (int)sys(openat, directory, partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return fd;
    int error = fill(fd, context);
    if (!error)
        error = flush(fd);
    if (!error)
        error = (int)sys(renameat, directory, partial, directory, name);
    if (!error)
        return fd;
    file_close(fd);
    sys(unlinkat, directory, partial, 0);
    return error;
}

static int make_with_parents(char *path, uint32_t parents)
{
    long result = sys(mkdirat, AT_FDCWD, path, 0777);
    char *const slash = strrchr(path, '/');
    if (result == -ENOENT && parents > 0 && slash && slash != path) {
        *slash = '\0';
        result = make_with_parents(path, parents - 1);
        *slash = '/';
        if (result == 0)
            result = sys(mkdirat, AT_FDCWD, path, 0777);
    }
    return result == -EEXIST ? 0 : (int)result;
}

int directory_make(const char *path, uint32_t parents)
{
    const size_t size = strlen(path) + 1;
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    /* A look-up is cached and shared; mkdir locks the parent on a server, even if it fails. */
    if (sys(faccessat, AT_FDCWD, path, F_OK) == 0)
        return 0;
    char *copy = memory_take(size);
    if (!copy)
        return -ENOMEM;
    const int result = make_with_parents(memcpy(copy, path, size), parents);
    memory_give(copy, size);
    return result;
}

static bool make_room(struct contents *listing)
{
    const size_t least = 4096;
    if (listing->size - listing->used >= least / 2)
        return true;
    const size_t size = listing->size ? 2 * listing->size : least;
    char *const bytes = memory_take(size);
    if (!bytes)
        return false;
    if (listing->used)
        memcpy(bytes, listing->bytes, listing->used);
    memory_give(listing->bytes, listing->size);
    listing->bytes = bytes;
    listing->size = size;
    return true;
}

static int read_entries(void *context)
{
    struct contents *listing = context;
    const int fd = file_open(listing->path, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    long got = 0;
    do {
        listing->used += (size_t)got;
        got = make_room(listing) ? sys(getdents64, fd, listing->bytes + listing->used,
                                       listing->size - listing->used)
                                 : -ENOMEM;
    } while (got > 0);
    file_close(fd);
    return (int)got;
}

int directory_each(const char *path, void (*visit)(const char *name, void *context), void *context)
{
    struct contents listing = {.path = path};
    const int error = with_private_table(read_entries, &listing);
    for (size_t at = 0; at < listing.used;) {
        uint16_t length;
        memcpy(&length, listing.bytes + at + offsetof(struct dirent, d_reclen), sizeof length);
        const char *name = listing.bytes + at + offsetof(struct dirent, d_name);
        if (name[0] != '.')
            visit(name, context);
        at += length;
    }
    memory_give(listing.bytes, listing.size);
    return error;
}
