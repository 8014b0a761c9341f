#include "tools/lib/interval_loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/settings/log.h"
#include "base/system/clock.h"
#include "base/system/sys.h"
#include "tools/lib/child.h"
#include "tools/lib/file_limit.h"
#include "tools/lib/program.h"

enum { POLL_NS = 250000000, PIDFD_OPEN = 434 };

static struct file_limit file_limit;

void interval_loop_raise_file_limit(void)
{
    file_limit_raise(&file_limit);
}

struct reader {
    const struct interval_loop *loop;
    int stop; /* becomes readable at the end */
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void *read_until_end(void *context)
{
    const struct reader *const reader = context;
    const struct interval_loop *const loop = reader->loop;
    /* Without a pidfd (Linux 5.3), the next poll finds that the process has ended. */
    struct pollfd ends[] = {{reader->stop, POLLIN, 0},
                            {loop->pid ? (int)syscall(PIDFD_OPEN, loop->pid, 0) : -1, POLLIN, 0}};
    const uint64_t start = clock_ns(CLOCK_MONOTONIC), step = loop->interval_ns;
    const uint64_t end = loop->duration_ns ? loop->duration_ns : UINT64_MAX;
    uint64_t next = step ? step : UINT64_MAX, now = 0;
    for (bool ended = false; !ended;) {
        const uint64_t due = earlier(next, end);
        now = earlier(clock_ns(CLOCK_MONOTONIC) - start, due);
        const struct timespec pause = {.tv_nsec = (long)earlier(due - now, POLL_NS)};
        ended = ppoll(ends, COUNT_OF(ends), &pause, NULL) > 0;
        now = clock_ns(CLOCK_MONOTONIC) - start;
        ended |= now >= end;
        if (!ended && now < next && loop->poll(loop->context))
            continue;
        ended |= !loop->read(loop->context);
        /* Intervals that were slept through make one long one. */
        if (step)
            next = (now / step + 1) * step;
    }
    if (ends[1].fd >= 0)
        close(ends[1].fd);
    return NULL;
}

static int run_alone(const struct interval_loop *loop)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    struct reader reader = {loop, signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (reader.stop >= 0)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    read_until_end(&reader);
    struct signalfd_siginfo taken;
    return read(reader.stop, &taken, sizeof taken) > 0 ? W_EXITCODE(0, (int)taken.ssi_signo) : 0;
}

/* The main thread takes every signal, to pass it on. */
static int run_around_command(const struct interval_loop *loop)
{
    struct reader reader = {loop, eventfd(0, EFD_CLOEXEC)};
    sigset_t all, before;
    pthread_t thread = {0};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error =
        reader.stop < 0 ? errno : pthread_create(&thread, NULL, read_until_end, &reader);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        complain("cannot start the thread that reads the counters: %s; see ulimit -a",
                 error_text(error));
        return W_EXITCODE(EXIT_RUN_FAILED, 0);
    }
    const struct child_result result = child_run(loop->command);
    if (!result.started)
        _exit(child_end_alike(result.wait_status)); /* with nothing to show */
    eventfd_write(reader.stop, 1);
    pthread_join(thread, NULL);
    return result.wait_status;
}

int interval_loop_run(const struct interval_loop *loop)
{
    file_limit_lower(&file_limit);
    return loop->command ? run_around_command(loop) : run_alone(loop);
}
