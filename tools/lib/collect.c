#include "tools/lib/collect.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/records/run.h"
#include "base/records/spool.h"
#include "base/settings/log.h"
#include "base/system/file.h"
#include "tools/lib/program.h"

static int copy_from(int to, void *context)
{
    const struct spooled_record *record = context;
    char buffer[65536];
    struct stat status;
    ssize_t got;
    int error = 0;

    /* The mode that the program's umask gave, where the file system has modes. */
    if (fstat(record->fd, &status) == 0)
        fchmod(to, status.st_mode & 0666);
    for (off_t at = 0; !error && (got = pread(record->fd, buffer, sizeof buffer, at)); at += got)
        error = got < 0 ? -errno : file_write_at(to, buffer, (size_t)got, (uint64_t)at);
    return error;
}

static int deliver(const struct spooled_record *record)
{
    char directory[PATH_MAX] = "", partial[PATH_MAX + sizeof FILE_PARTIAL_SUFFIX] = "";

    text_append(directory, sizeof directory, "%.*s",
                (int)(path_file_name(record->destination) - 1 - record->destination),
                record->destination);
    /* Up to the result directory, but nothing above it: that may be a missing mount. */
    const bool in_block =
        !strncmp(path_file_name(directory), RUN_BLOCK_PREFIX, strlen(RUN_BLOCK_PREFIX));
    const int error = directory_make(directory, in_block ? 2 : 1);
    if (error)
        return error;

    text_append(partial, sizeof partial, "%s" FILE_PARTIAL_SUFFIX, record->destination);
    unlink(partial); /* from a writer that was killed while it moved the record */
    const int fd =
        file_create_whole(AT_FDCWD, record->destination, partial, copy_from, (void *)record);
    if (fd < 0)
        return fd;
    close(fd);
    unlinkat(record->spool, record->name, 0);
    unlinkat(record->spool, record->link_name, 0);
    return 0;
}

/* A young link without a record belongs to a process that is about to create it. */
static void remove_stale_link(const struct spooled_record *record)
{
    enum { STALE_SECONDS = 3600 };
    char partial[NAME_MAX + 1] = "";
    struct stat status;

    if (fstatat(record->spool, record->link_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        time(NULL) - status.st_mtime < STALE_SECONDS)
        return;
    if (text_append(partial, sizeof partial, "%s" FILE_PARTIAL_SUFFIX, record->name))
        unlinkat(record->spool, partial, 0);
    unlinkat(record->spool, record->link_name, 0);
}

static void collect_one(const struct spooled_record *record, void *context)
{
    struct collected *collected = context;
    struct stat status;

    if (record->fd == -ENOENT) {
        remove_stale_link(record);
        return;
    }
    if (record->live) {
        collected->live++;
        return;
    }
    /* Collectors take turns. The record may have gone meanwhile, by one of them or its writer. */
    flock(record->spool, LOCK_EX);
    int error = record->fd < 0 ? record->fd : 0;
    if (!error && fstat(record->fd, &status) == 0 && status.st_nlink > 0) {
        error = deliver(record);
        collected->moved += !error;
    }
    flock(record->spool, LOCK_UN);
    if (error && collected->failed++ == 0)
        complain("cannot move %s/%s to %s: %s; make that place writable and run `perfrt collect` "
                 "on this host, or remove the record",
                 record->spool_path, record->name, record->destination, error_text(error));
}

struct collected collect_records(const char *directory)
{
    struct collected collected = {0};

    spool_each(directory, collect_one, &collected);
    if (collected.failed > 1)
        complain("%u records in all stay in the spool", collected.failed);
    return collected;
}
