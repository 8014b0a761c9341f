#include "tools/observer/modules/stacks/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/observer/modules/stacks/common.h"

static bool read_text(int directory, const char *name, char *text, size_t size)
{
    const int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[MAX(length, 0)] = 0;
    return length > 0;
}

/* Fields count from 1, as in proc(5). */
static uint64_t stat_field(const char *text, uint32_t field)
{
    const char *at = strrchr(text, ')');
    for (uint32_t i = 2; at && i < field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

static int open_task(int32_t id)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%" PRId32, id);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static bool has_memory(int task)
{
    char target[1];
    return readlinkat(task, "exe", target, sizeof target) >= 0 || errno != ENOENT;
}

/* Once the main thread has ended, only the others show the memory and the root. */
static int open_other_thread(int task)
{
    const int fd = openat(task, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *threads = fd < 0 ? NULL : fdopendir(fd);
    int found = -1;
    for (const struct dirent *entry; threads && found < 0 && (entry = readdir(threads));) {
        found = open_task((int32_t)strtol(entry->d_name, NULL, 10));
        if (found >= 0 && !has_memory(found)) {
            close(found);
            found = -1;
        }
    }
    if (threads)
        closedir(threads);
    else if (fd >= 0)
        close(fd);
    return found;
}

/* The directory of a thread that lives, unless the id has gone to another process. */
static int open_directory(const struct process *process, uint64_t *start_ticks)
{
    char text[1024];
    const int task = open_task(process->pid);
    if (task < 0)
        return -1;
    const bool is_read = read_text(task, "stat", text, sizeof text);
    const uint64_t ticks = stat_field(text, 22);
    if (start_ticks)
        *start_ticks = ticks;
    const bool is_same = is_read && ticks == process->start_ticks;
    if (is_same && has_memory(task))
        return task;
    const int other = is_same ? open_other_thread(task) : -1;
    close(task);
    errno = ESRCH;
    return other;
}

static bool is_as_ours(int task, const char *name, const char *ours)
{
    struct stat a, b;
    return fstatat(task, name, &a, 0) == 0 && stat(ours, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static void read_ids(struct process *process, int task)
{
    char text[8192];
    read_text(task, "stat", text, sizeof text);
    process->parent = (int32_t)stat_field(text, 4);
    process->stack_address = stat_field(text, 28);
    struct stat status;
    process->user = fstat(task, &status) == 0 ? status.st_uid : geteuid();
    if (process->own_pid)
        return;
    process->own_pid = process->pid;
    read_text(task, "status", text, sizeof text);
    char *ids = strstr(text, "\nNStgid:");
    if (ids) {
        *strchrnul(ids + 1, '\n') = 0;
        ids = strrchr(ids, '\t');
        process->own_pid = ids ? (int32_t)strtol(ids, NULL, 10) : process->pid;
    }
}

bool process_open(struct process *process, int32_t pid, int32_t own_pid)
{
    *process = (struct process){.pid = pid, .own_pid = own_pid, .root = -1, .mounts = -1};
    const int task = open_directory(process, &process->start_ticks);
    if (task < 0)
        return false;
    process->started_ns = ns_now(CLOCK_REALTIME) - ns_now(CLOCK_BOOTTIME) +
                          process->start_ticks * (1000000000 / sysconf(_SC_CLK_TCK));
    read_ids(process, task);
    if (!is_as_ours(task, "ns/mnt", "/proc/self/ns/mnt") || !is_as_ours(task, "root", "/")) {
        process->root = openat(task, "root", O_PATH | O_DIRECTORY | O_CLOEXEC);
        /* A namespace that ends takes its mounts from under the root. */
        process->mounts = openat(task, "ns/mnt", O_RDONLY | O_CLOEXEC);
    }
    close(task);
    return true;
}

void process_close(struct process *process)
{
    if (process->root >= 0)
        close(process->root);
    if (process->mounts >= 0)
        close(process->mounts);
    process->root = process->mounts = -1;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_mapping(char *line, struct code_mapping *mapping, bool *is_code)
{
    char *at;
    *mapping = (struct code_mapping){.start = strtoull(line, &at, 16)};
    if (*at != '-')
        return false;
    mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
    if (strnlen(at, 6) < 6)
        return false;
    *is_code = at[3] == 'x';
    mapping->file_offset = strtoull(at + 6, &at, 16);
    if (!*at || !(at = strchr(at + 1, ' ')))
        return false;
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    *strchrnul(at, '\n') = 0;
    mapping->path = at;
    while ((at = strstr(at, "\\012"))) {
        *at++ = '\n';
        memmove(at, at + 3, strlen(at + 3) + 1);
    }
    return true;
}

static bool each_line(int directory, const char *name, bool only_code,
                      void (*visit)(const struct code_mapping *mapping, void *context),
                      void *context)
{
    const int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    if (!file) {
        if (fd >= 0)
            close(fd);
        return false;
    }
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, file) > 0) {
        struct code_mapping mapping;
        bool is_code;
        if (parse_mapping(line, &mapping, &is_code) && (is_code || !only_code))
            visit(&mapping, context);
    }
    const bool is_whole = feof(file);
    free(line);
    fclose(file);
    return is_whole;
}

bool process_each_mapping(const struct process *process,
                          void (*visit)(const struct code_mapping *mapping, void *context),
                          void *context)
{
    const int task = open_directory(process, NULL);
    if (task < 0)
        return false;
    bool is_whole = each_line(task, "maps", true, visit, context);
    /* The list of a process that ends meanwhile just stops. */
    if (is_whole && !has_memory(task)) {
        is_whole = false;
        errno = ESRCH;
    }
    close(task);
    return is_whole;
}

/* Opening a device or a pipe could have effects, or wait. */
static int open_regular(int directory, const char *path, bool follows, struct stat *status)
{
    if (fstatat(directory, path, status, follows ? 0 : AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status->st_mode))
        return -1;
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | (follows ? 0 : O_NOFOLLOW);
    const int fd = openat(directory, path, flags);
    if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode)))
        return fd;
    close(fd);
    return -1;
}

int process_open_path(const struct process *process, const char *path, struct stat *status)
{
    if (process->root < 0)
        return open_regular(AT_FDCWD, path, false, status);
    return open_regular(process->root, path + strspn(path, "/"), false, status);
}

static void note_inode(const struct code_mapping *mapping, void *context)
{
    struct code_mapping *wanted = context;
    if (wanted->start - mapping->start < mapping->size)
        wanted->inode = mapping->inode;
}

/* On overlayfs a mapping may show the inode of a lower layer. Ours then shows the same. The device
 * tells nothing: btrfs too gives stat() another one. */
static uint64_t inode_when_mapped(int fd)
{
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    if (page == MAP_FAILED)
        return 0;
    struct code_mapping ours = {.start = (uintptr_t)page};
    each_line(AT_FDCWD, "/proc/self/maps", false, note_inode, &ours);
    munmap(page, 1);
    return ours.inode;
}

static int if_mapped(int fd, const struct code_mapping *mapping, const struct stat *status)
{
    if (fd < 0 || status->st_ino == mapping->inode || inode_when_mapped(fd) == mapping->inode)
        return fd;
    close(fd);
    return -1;
}

/* These reach a deleted file too; the second only with privileges. */
static int open_through_proc(const struct process *process, const struct code_mapping *mapping,
                             struct stat *status)
{
    const int task = open_directory(process, NULL);
    if (task < 0)
        return -1;
    char name[64];
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
             mapping->start + mapping->size);
    int fd = if_mapped(open_regular(task, "exe", true, status), mapping, status);
    if (fd < 0)
        fd = if_mapped(open_regular(task, name, true, status), mapping, status);
    close(task);
    return fd;
}

int process_open_mapped(const struct process *process, const struct code_mapping *mapping,
                        struct stat *status)
{
    if (!mapping->inode)
        return -1;
    int fd = if_mapped(process_open_path(process, mapping->path, status), mapping, status);
    /* After a chroot, /proc gives the path from our root. */
    if (fd < 0 && process->root >= 0)
        fd = if_mapped(open_regular(AT_FDCWD, mapping->path, false, status), mapping, status);
    return fd >= 0 ? fd : open_through_proc(process, mapping, status);
}
