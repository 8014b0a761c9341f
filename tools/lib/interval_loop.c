#include "tools/lib/interval_loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/sys.h"
#include "tools/lib/child.h"
#include "tools/lib/file_limit.h"
#include "tools/lib/program.h"

enum { POLL_NS = 250000000, PIDFD_OPEN = 434 };

static struct file_limit file_limit;

void watch_raise_file_limit(void)
{
    file_limit_raise(&file_limit);
}

struct loop {
    const struct watch *watch;
    int stop; /* becomes readable at the end */
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void *read_until_end(void *context)
{
    const struct loop *const loop = context;
    const struct watch *const watch = loop->watch;
    /* Without a pidfd (Linux 5.3), the next poll finds that the process has ended. */
    struct pollfd ends[] = {{loop->stop, POLLIN, 0},
                            {watch->pid ? (int)syscall(PIDFD_OPEN, watch->pid, 0) : -1, POLLIN, 0}};
    const uint64_t start = clock_ns(CLOCK_MONOTONIC), step = watch->interval_ns;
    const uint64_t end = watch->duration_ns ? watch->duration_ns : UINT64_MAX;
    uint64_t next = step ? step : UINT64_MAX, now = 0;
    for (bool ended = false; !ended;) {
        const uint64_t due = earlier(next, end);
        now = earlier(clock_ns(CLOCK_MONOTONIC) - start, due);
        const struct timespec pause = {.tv_nsec = (long)earlier(due - now, POLL_NS)};
        ended = ppoll(ends, COUNT_OF(ends), &pause, NULL) > 0;
        now = clock_ns(CLOCK_MONOTONIC) - start;
        ended |= now >= end;
        if (!ended && now < next && perfrt_monitor_poll(watch->monitor) != PERFRT_MONITOR_ENDED)
            continue;
        ended |= perfrt_monitor_read(watch->monitor) == PERFRT_MONITOR_ENDED;
        ended |= !watch->show(watch->context);
        /* Intervals that were slept through make one long one. */
        if (step)
            next = (now / step + 1) * step;
    }
    if (ends[1].fd >= 0)
        close(ends[1].fd);
    return NULL;
}

static int watch_alone(const struct watch *watch)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&signals, numbers[i]);
    }
    struct loop loop = {watch, signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)};
    if (loop.stop >= 0)
        sigprocmask(SIG_BLOCK, &signals, NULL);
    read_until_end(&loop);
    struct signalfd_siginfo taken;
    return read(loop.stop, &taken, sizeof taken) > 0 ? W_EXITCODE(0, (int)taken.ssi_signo) : 0;
}

/* The main thread takes every signal, to pass it on. */
static int watch_command(const struct watch *watch)
{
    struct loop loop = {watch, eventfd(0, EFD_CLOEXEC)};
    sigset_t all, before;
    pthread_t reader = {0};
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const int error = loop.stop < 0 ? errno : pthread_create(&reader, NULL, read_until_end, &loop);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) {
        complain("cannot start the thread that reads the counters: %s; see ulimit -a",
                 error_text(error));
        return W_EXITCODE(EXIT_RUN_FAILED, 0);
    }
    const struct child_result result = child_run(watch->command);
    if (!result.started)
        _exit(child_end_alike(result.wait_status)); /* with nothing to show */
    eventfd_write(loop.stop, 1);
    pthread_join(reader, NULL);
    return result.wait_status;
}

int watch_run(const struct watch *watch)
{
    file_limit_lower(&file_limit);
    return watch->command ? watch_command(watch) : watch_alone(watch);
}
