#include "tools/lib/child.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/records/handover.h"
#include "base/settings/log.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "base/text/text.h"
#include "tools/lib/program.h"
#include "tools/lib/signal_forwarding.h"

static struct {
    bool saved;
    sigset_t mask;
    struct sigaction child_action;
} inherited;

void child_reserve_streams(void)
{
    /* Reading and writing fail on these as on a closed one. Each takes the lowest free number. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int child_exec(char *const argv[])
{
    execvp(argv[0], argv);

    const int error = errno;
    const bool is_here = access(argv[0], F_OK) == 0;
    if (error != ENOENT)
        complain("cannot run %s: %s", argv[0], error_text(error));
    else if (!is_here && argv[0][strcspn(argv[0], "=/")] == '=')
        complain("%s: command not found; to set a variable, write it before `perfrt`", argv[0]);
    else if (!is_here)
        complain("%s: command not found", argv[0]);
    else if (strchr(argv[0], '/'))
        complain("cannot run %s: its interpreter is missing; check its #! line, also for a CRLF "
                 "ending, or what it was built for",
                 argv[0]);
    else
        complain("%s: command not found; for the file in this directory, write ./%s", argv[0],
                 argv[0]);
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

/* Signals are taken with sigtimedwait(), so the only disposition to change is an ignored SIGCHLD,
 * under which the kernel would discard the child's status. */
static void hold_signals(void)
{
    sigset_t all;

    if (inherited.saved)
        return;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.child_action);
    inherited.saved = true;
}

/* Has the signal's default action now, and leaves the signal as it was. */
static void suffer(int number)
{
    struct sigaction before = {.sa_handler = SIG_DFL};
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
    sigaction(number, &before, NULL);
}

/* Returns what this has read itself, which a later reading counts too; or 0. */
static uint64_t read_own_bytes(uint64_t *read, uint64_t *written)
{
    char text[512];
    const long size = file_read_text("/proc/self/io", text, sizeof text);
    return size > 0 && text_number_after(text, "rchar:", read) &&
                   text_number_after(text, "wchar:", written)
               ? (uint64_t)size
               : 0;
}

/* The kernel adds a child's bytes to those of the process that waits for it. */
static bool take_news(pid_t child, int *status, struct child_result *result)
{
    uint64_t read = 0, written = 0;
    const uint64_t own = read_own_bytes(&read, &written);
    if (wait4(child, status, WNOHANG | WUNTRACED, &result->usage) != child)
        return false;
    result->end_ns = clock_ns(CLOCK_MONOTONIC);
    result->has_bytes = own && read_own_bytes(&result->read_bytes, &result->written_bytes);
    result->read_bytes -= read + own;
    result->written_bytes -= written;
    return true;
}

/* Whether a shell has started perfrt as a job, and waits to get its terminal back. */
static bool is_foreground_job(pid_t child)
{
    const int terminal =
        getpgrp() == getpid() ? open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (terminal < 0)
        return false;
    const pid_t group = tcgetpgrp(terminal);
    close(terminal);
    return getsid(0) != getpid() && (group == getpgrp() || group == getpgid(child));
}

static bool would_end_perfrt(int number)
{
    struct sigaction action;

    return number && number != SIGCHLD && number != SIGCONT && number != SIGURG &&
           number != SIGWINCH && number != SIGPIPE && !signal_is_job_control_stop(number) &&
           !sigismember(&inherited.mask, number) && sigaction(number, NULL, &action) == 0 &&
           action.sa_handler == SIG_DFL;
}

static void wait_passing_signals(pid_t child, char *const argv[], struct child_result *result)
{
    static struct forwarding forwarding;
    bool asked_to_stop = false;
    int status;

    forwarding_start(&forwarding, child, argv);
    for (;;) {
        const int number = forwarding_wait(&forwarding);

        asked_to_stop = signal_is_job_control_stop(number) || (asked_to_stop && number != SIGCONT);
        if (would_end_perfrt(number))
            result->told_to_end = number;
        if (!take_news(child, &status, result))
            continue;
        if (!WIFSTOPPED(status))
            break;
        /* The shell must see its job stop. But elsewhere, whoever sent SIGSTOP to the child alone
         * will also continue it alone. */
        if (asked_to_stop || signal_is_job_control_stop(WSTOPSIG(status)) ||
            is_foreground_job(child))
            suffer(WSTOPSIG(status));
        asked_to_stop = false;
    }
    result->wait_status = status;
    forwarding_stop(&forwarding);
}

/* perfrt opens its own with close-on-exec. */
static void close_if_inherited(const char *name, void *unused)
{
    (void)unused;
    uint64_t fd = 0;
    if (span_to_number(span_of(name), 10, &fd) && fd > STDERR_FILENO && !fcntl((int)fd, F_GETFD))
        close((int)fd);
}

static void become_child(pid_t parent)
{
    /* SIGKILL is the one deadly signal that cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_RUN_FAILED);
    sigaction(SIGCHLD, &inherited.child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    inherited.saved = false;
}

static _Noreturn void become_command(char *const argv[], pid_t parent, volatile bool *exec_failed)
{
    become_child(parent);
    handover_offer(argv[0]);
    const int status = child_exec(argv);
    *exec_failed = true;
    _exit(status);
}

struct child_result child_run_and_tell(char *const argv[], void (*tell)(pid_t child, void *context),
                                       void *context)
{
    struct child_result result = {.wait_status = W_EXITCODE(EXIT_RUN_FAILED, 0)};
    const pid_t parent = getpid();

    hold_signals();
    bool *exec_failed =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t child = exec_failed == MAP_FAILED ? -1 : fork();
    if (child == 0)
        become_command(argv, parent, exec_failed);
    if (child < 0) {
        complain("cannot start a process for %s: %s", argv[0], error_text(errno));
    } else {
        /* The other ends of a pipeline must notice when the command closes these. */
        close(STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        child_reserve_streams();
        directory_each("/proc/self/fd", close_if_inherited, NULL);
        if (tell)
            tell(child, context);
        wait_passing_signals(child, argv, &result);
        result.started = !*exec_failed;
    }
    if (exec_failed != MAP_FAILED)
        munmap(exec_failed, sizeof(bool));
    return result;
}

struct child_result child_run(char *const argv[])
{
    return child_run_and_tell(argv, NULL, NULL);
}

struct child_result child_call(int (*work)(void), char *const argv[])
{
    struct child_result result = {.wait_status = W_EXITCODE(EXIT_RUN_FAILED, 0)};
    const pid_t parent = getpid();
    sigset_t pending;

    hold_signals();
    const pid_t child = fork();
    if (child == 0) {
        become_child(parent);
        exit(work());
    }
    if (child < 0) {
        complain("cannot start a process for %s: %s", argv[0], error_text(errno));
        return result;
    }
    wait_passing_signals(child, argv, &result);
    result.started = true;
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&pending, number) == 1 && would_end_perfrt(number))
            result.told_to_end = number;
    return result;
}

int child_end_alike(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of perfrt's could overwrite the command's */
    suffer(WTERMSIG(wait_status));
    return 128 + WTERMSIG(wait_status); /* a container's first process cannot signal itself */
}
