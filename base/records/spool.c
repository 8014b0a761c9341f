#include "base/records/spool.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/file.h"
#include "base/system/memory.h"
#include "base/system/sys.h"

#define SPOOL_PREFIX "perfrt-spool-"

enum storage {
    STORAGE_PLAIN,
    /* A store into a mapping can wait for a server, or be SIGBUS; locks may not reach other hosts.
     */
    STORAGE_REMOTE,
    /* A store needs new space even in a block that was written, so a full disk is SIGBUS. */
    STORAGE_COPY_ON_WRITE,
};

static enum storage storage_of(const struct statfs *status)
{
    switch ((uint32_t)status->f_type) {
    case 0x00006969: /* NFS */
    case 0x0BD00BD0: /* Lustre */
    case 0x47504653: /* GPFS */
    case 0x19830326: /* BeeGFS */
    case 0x00C36400: /* CephFS */
    case 0xAAD7AAEA: /* PanFS */
    case 0x0000517B: /* SMB */
    case 0xFF534D42: /* CIFS */
    case 0xFE534D42: /* SMB2 */
    case 0x01021997: /* 9p */
    case 0x65735546: /* FUSE and virtiofs */
    case 0x3E3F:     /* DVS */
    case 0x18031977: /* WekaFS */
    case 0x20030528: /* OrangeFS */
    case 0x5346414F: /* OpenAFS */
    case 0x6B414653: /* the kernel's AFS */
    case 0x01161970: /* GFS2 */
    case 0x7461636F: /* OCFS2 */
    case 0xBEEFDEAD: /* StorNext */
    case 0x786F4256: /* VirtualBox's shared folders */
        return STORAGE_REMOTE;
    case 0x9123683E: /* btrfs */
    case 0x2FC12FC1: /* ZFS */
    case 0xCA451A4E: /* bcachefs */
    case 0x00003434: /* NILFS */
        return STORAGE_COPY_ON_WRITE;
    default:
        return STORAGE_PLAIN;
    }
}

bool spool_is_needed(const char *out)
{
    struct statfs status = {0};
    long result = sys(statfs, out, &status);
    char *const above = result == -ENOENT ? memory_take(PATH_MAX) : NULL;
    if (above) {
        text_append(above, PATH_MAX, "%s%s", out[0] == '/' ? "/" : "./", out);
        for (char *slash; result == -ENOENT && (slash = strrchr(above, '/'));) {
            *slash = '\0';
            result = sys(statfs, above[0] ? above : "/", &status);
        }
        memory_give(above, PATH_MAX);
    }
    return result == 0 && storage_of(&status) != STORAGE_PLAIN;
}

bool spool_is_wanted(const char *out)
{
    return setting(SETTING_SPOOL) || spool_is_needed(out);
}

static const char *anchored;

void spool_anchor(bool pass_on)
{
    const char *given = setting(SETTING_SPOOL);
    char *const path = given && given[0] != '/' ? memory_take(PATH_MAX) : NULL;
    if (!path)
        return;
    if (sys(getcwd, path, PATH_MAX) > 0 && text_append(path, PATH_MAX, "/%s", given))
        anchored = memory_keep_text(span_of(path));
    memory_give(path, PATH_MAX);
    if (anchored && pass_on) {
        environment_set(setting_name(SETTING_SPOOL), anchored);
        settings_load();
    }
}

bool spool_place(char path[PATH_MAX], uint32_t index)
{
    /* Not TMPDIR, which may differ between a job and the `perfrt collect` after it. */
    static const char *const usual[] = {"/dev/shm", "/tmp"};
    const char *given = anchored ? anchored : setting(SETTING_SPOOL);
    if (index >= (given ? 1 : COUNT_OF(usual)))
        return false;
    path[0] = '\0';
    text_append(path, PATH_MAX, "%s", given ? given : usual[index]);
    /* A slash at the end would make the kernel follow a link. */
    for (size_t length = strlen(path); length && path[length - 1] == '/';)
        path[--length] = '\0';
    /* A container is given the spool itself, as the user may have another number in there. */
    if (strncmp(path_file_name(path), SPOOL_PREFIX, strlen(SPOOL_PREFIX)) != 0)
        text_append(path, PATH_MAX, "/" SPOOL_PREFIX "%ld", sys(geteuid, 0));
    return true;
}

int spool_enter(const char *path)
{
    const int fd = file_open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (fd < 0)
        return fd;
    struct stat status = {0};
    struct statfs storage = {0};
    int error = 0;
    if (sys(fstat, fd, &status) != 0 || status.st_uid != (uid_t)sys(geteuid, 0) ||
        status.st_mode & (S_IWGRP | S_IWOTH))
        error = -EPERM;
    else if (sys(fstatfs, fd, &storage) == 0 && storage_of(&storage) == STORAGE_REMOTE)
        error = -EREMOTE;
    if (error)
        file_close(fd);
    return error ? error : fd;
}

static int make_and_enter(char *path)
{
    long made = sys(mkdirat, AT_FDCWD, path, 0700);
    char *const slash = strrchr(path, '/');
    if (made == -ENOENT && slash && setting(SETTING_SPOOL)) {
        *slash = '\0';
        made = directory_make(path, UINT32_MAX);
        *slash = '/';
        if (made == 0)
            made = sys(mkdirat, AT_FDCWD, path, 0700);
    }
    return made == 0 || made == -EEXIST ? spool_enter(path) : (int)made;
}

static const char *refusal(int error)
{
    switch (error) {
    case -EPERM:
        return "it belongs to another user, or others can write to it";
    case -EREMOTE:
        return "it is not on a local file system";
    case -ELOOP:
    case -ENOTDIR:
        return "it is a symbolic link, or no directory";
    default:
        return error_text(error);
    }
}

int spool_open(char path[PATH_MAX], struct problem *problem)
{
    int fd = -ENOENT;
    for (uint32_t index = 0; fd < 0 && spool_place(path, index); index++)
        fd = make_and_enter(path);
    if (fd < 0)
        problem_set(problem,
                    "cannot use the spool %.300s: %s; set PERFRT_SPOOL to a writable directory on "
                    "this host",
                    path, refusal(fd));
    return fd;
}
