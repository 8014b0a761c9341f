/* Tells from a program's file whether the loader will preload into it. */
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text/text.h"
#include "tools/lib/launcher_line.h"
#include "tools/lib/strings.h"
#include "tools/perfrt/preloading/preloading.h"

enum { MOST_INTERPRETERS = 4, READING = O_RDONLY | O_CLOEXEC | O_NONBLOCK };

extern const ElfW(Ehdr) __ehdr_start; // NOLINT: the linker names this program's own header so

/* An image's absolute links must not lead to the host's files. */
static int open_under(const char *root, const char *path)
{
    const struct open_how how = {.flags = READING, .resolve = RESOLVE_IN_ROOT};
    const int top = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (top < 0)
        return -1;
    const int fd = (int)syscall(SYS_openat2, top, path, &how, sizeof how);
    close(top);
    return fd;
}

static int open_program(const char *root, const char *command)
{
    char path[PATH_MAX];
    int fd = -1;

    if (!root)
        return launch_find_program(command, path) ? open(path, READING) : -1;
    if (strchr(command, '/'))
        return command[0] == '/' ? open_under(root, command) : -1;
    for (struct span rest = span_of("/usr/local/bin:/usr/bin:/bin"), folder;
         fd < 0 && span_next(&rest, ':', &folder);)
        fd = open_under(root, new_string("%.*s/%s", SPAN_ARGS(folder), command));
    return fd;
}

static bool is_static(int fd, const ElfW(Ehdr) * header)
{
    ElfW(Phdr) segment;

    for (size_t i = 0; i < header->e_phnum; i++)
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) !=
                sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    return true;
}

static bool changes_privileges(int fd)
{
    struct stat status;
    struct statvfs mount;

    if (fstat(fd, &status) != 0 || fstatvfs(fd, &mount) != 0 || mount.f_flag & ST_NOSUID ||
        prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
        return false;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
           (getuid() != 0 && fgetxattr(fd, "security.capability", NULL, 0) > 0);
}

static const char *judge_elf(int fd, const ElfW(Ehdr) * header)
{
    if (header->e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header->e_machine != __ehdr_start.e_machine)
        return "is built for another architecture than the runtime; build perfrt for that one";
    if (changes_privileges(fd))
        return "is setuid or setgid, or has file capabilities, so the loader refuses preloads; run "
               "a plain copy of it";
    if (is_static(fd, header))
        return "is statically linked, so nothing can be preloaded; link it dynamically, or with "
               "the marker library";
    return NULL;
}

const char *program_refuses_preload(const char *root, const char *command)
{
    const char *subject = command;

    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        union {
            ElfW(Ehdr) header;
            char text[256];
        } start = {.text = ""};
        const int fd = open_program(root, command);

        if (fd < 0)
            return NULL;
        const bool is_elf =
            read(fd, start.text, sizeof start.text - 1) >= (long)sizeof start.header &&
            !memcmp(start.text, ELFMAG, SELFMAG);
        const char *verdict = is_elf ? judge_elf(fd, &start.header) : NULL;
        close(fd);
        if (strncmp(start.text, "#!", 2) != 0)
            return verdict ? new_string("%s %s", subject, verdict) : NULL;

        const char *name = start.text + 2 + strspn(start.text + 2, " \t");
        command = new_string("%.*s", (int)strcspn(name, " \t\n"), name);
        subject = new_string("the script's interpreter %s", command);
    }
    return NULL;
}
