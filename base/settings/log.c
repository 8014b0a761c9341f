#include "base/settings/log.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "base/settings/settings.h"
#include "base/system/private_table.h"
#include "base/system/sys.h"
#include "base/text/invisible.h"

enum { MOST_WARNINGS = 32 };

static uint32_t level = LOG_WARN;
static bool is_muted;
static void (*keep_warning)(const char *message);

static struct {
    bool noted, open;
    dev_t device;
    ino_t inode;
} first_stderr;

void log_note_stderr(void)
{
    if (first_stderr.noted)
        return;
    struct stat status = {0};
    first_stderr.open = sys(fstat, STDERR_FILENO, &status) == 0;
    first_stderr.device = status.st_dev;
    first_stderr.inode = status.st_ino;
    first_stderr.noted = true;
}

bool log_start(struct problem *problem)
{
    static const char *const words[] = {"quiet", "warn", "debug", NULL};
    log_note_stderr();
    level = LOG_WARN;
    return setting_choice(SETTING_LOG, words, &level, problem);
}

void log_keep_warnings(void (*keep)(const char *message))
{
    keep_warning = keep;
}

bool log_mute(bool muted)
{
    const bool before = is_muted;
    is_muted = muted;
    return before;
}

static bool stderr_is_unchanged(void)
{
    log_note_stderr();
    struct stat status = {0};
    return first_stderr.open && sys(fstat, STDERR_FILENO, &status) == 0 &&
           status.st_dev == first_stderr.device && status.st_ino == first_stderr.inode;
}

/* A reader that is slow gets a moment. One that waits for the program must not stop it. */
static bool stderr_has_room(void)
{
    struct pollfd request = {.fd = STDERR_FILENO, .events = POLLOUT};
    struct timespec patience = {.tv_nsec = 100000000};
    return sys(ppoll, &request, 1, &patience) != 0;
}

/* A closed pipe, a file size limit and a background job each raise a signal in the writer. */
static void write_without_signal(const char *line, size_t length)
{
    const uint64_t blocked = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ) | SIGNAL_BIT(SIGTTOU);
    uint64_t before = 0, pending = 0;
    if (!sys_is_allowed(rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before) ||
        sys(rt_sigprocmask, SIG_BLOCK, &blocked, &before, sizeof before) < 0)
        return;
    sys(rt_sigpending, &pending, sizeof pending);

    const long result = sys(write, STDERR_FILENO, line, length);

    const uint64_t raised = ~pending & (result == -EPIPE   ? SIGNAL_BIT(SIGPIPE)
                                        : result == -EFBIG ? SIGNAL_BIT(SIGXFSZ)
                                                           : 0);
    const struct timespec at_once = {0};
    if (raised)
        sys(rt_sigtimedwait, &raised, 0, &at_once, sizeof raised);
    sys(rt_sigprocmask, SIG_SETMASK, &before, 0, sizeof before);
}

static int write_to_first_stderr(void *line)
{
    if (stderr_is_unchanged() && stderr_has_room())
        write_without_signal(line, strlen(line));
    return 0;
}

/* Messages quote users' text, which must neither break the line nor steer the terminal. */
static void hide_controls(char *text)
{
    for (uint8_t *c = (uint8_t *)text; *c; c++) {
        if (*c < 0x20 || *c == 0x7f)
            *c = '?';
        else if (c[0] == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0)
            c[0] = c[1] = '?';
    }
}

static PRINTF(3, 0) void emit(enum log_level needed, bool keep, const char *format,
                              va_list arguments)
{
    KEEP_ERRNO;
    char line[1024] = "perfrt: ";
    char *const message = line + strlen(line);
    const size_t room = sizeof line - strlen(line) - 1;
    vsnprintf(message, room, format, arguments);
    text_show_invisible(message, room);
    hide_controls(message);
    if (keep && keep_warning)
        keep_warning(message);
    if (level < needed || (is_muted && level < LOG_DEBUG))
        return;
    memcpy(line + strlen(line), "\n", 2);
    with_private_table(write_to_first_stderr, line);
}

void log_notice(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    emit(LOG_WARN, false, format, arguments);
    va_end(arguments);
}

void log_warn(const char *format, ...)
{
    static uint32_t given;
    if (__atomic_fetch_add(&given, 1, __ATOMIC_RELAXED) >= MOST_WARNINGS)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(LOG_WARN, true, format, arguments);
    va_end(arguments);
}

void log_warn_of_memory(void)
{
    log_warn_once(
        "out of memory; some events, threads or regions may be missing. Raise `ulimit -v`, or "
        "use fewer region names");
}

void log_debug(const char *format, ...)
{
    if (level < LOG_DEBUG)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(LOG_DEBUG, false, format, arguments);
    va_end(arguments);
}

const char *error_text(int error)
{
    switch (error < 0 ? -error : error) {
    case EACCES:
        return "permission denied";
    case EPERM:
        return "operation not permitted";
    case ENOENT:
        return "no such file or directory";
    case ENOTDIR:
        return "not a directory";
    case EISDIR:
        return "is a directory";
    case EEXIST:
        return "file exists";
    case ELOOP:
        return "a symbolic link is in the way";
    case EROFS:
        return "read-only file system";
    case ENOSPC:
        return "no space left on device";
    case EDQUOT:
        return "disk quota exceeded";
    case EFBIG:
        return "file size limit exceeded";
    case ENAMETOOLONG:
        return "file name too long";
    case EMFILE:
    case ENFILE:
        return "too many open files";
    case ENOMEM:
        return "out of memory";
    case ENODEV:
        return "no such device";
    case EBUSY:
        return "device busy";
    case EIO:
        return "input/output error";
    case ESTALE:
        return "the file was removed or replaced";
    case EINVAL:
        return "invalid argument";
    case ENOSYS:
    case EOPNOTSUPP:
        return "not supported";
    default:
        return "unexpected error";
    }
}
