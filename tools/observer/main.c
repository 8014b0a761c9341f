/* perfrt-observer: watches one run on one host, from outside its processes. It is started with the
 * run's directory as its argument, and the socket to listen on as its standard input. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/lib/program.h"
#include "tools/observer/sampling.h"
#include "tools/observer/watched.h"

/* A longer delay than the scheduler causes. */
enum { LATE_NS = 100 * NS_PER_MS, EVENTS_AT_ONCE = 64, MOST_SPARE_FDS = 2048 };

const char *records;

static struct {
    int epoll, continued;
    struct reaction {
        void (*ready)(int fd, void *context);
        void *context;
        uint32_t turn; /* in which it was added */
    } * by_fd;
    uint32_t fd_count, turn;
    rlim_t most_fds;
    bool is_late;
} loop;

void loop_add(int fd, void (*ready)(int fd, void *context), void *context)
{
    *ELEMENT(loop.by_fd, loop.fd_count, (size_t)fd) = (struct reaction){ready, context, loop.turn};
    epoll_ctl(loop.epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

void loop_remove(int fd)
{
    if (fd >= 0 && (uint32_t)fd < loop.fd_count && loop.by_fd[fd].ready) {
        epoll_ctl(loop.epoll, EPOLL_CTL_DEL, fd, NULL);
        loop.by_fd[fd].ready = NULL;
    }
}

void loop_close(int fd)
{
    loop_remove(fd);
    if (fd >= 0)
        close(fd);
}

static rlim_t full_reserve(void)
{
    const rlim_t wanted = 2 * (rlim_t)OBSERVER_MOST_DESCRIPTORS;
    return loop.most_fds / 2 < wanted ? loop.most_fds / 2 : wanted;
}

static int keep_if_it_leaves(int fd, rlim_t reserve)
{
    if (fd < 0 || (rlim_t)fd + reserve < loop.most_fds)
        return fd < 0 ? -1 : fd;
    close(fd);
    host_note(OUT_OF_DESCRIPTORS);
    return -1;
}

int loop_afford(int fd)
{
    return keep_if_it_leaves(fd, full_reserve());
}

int loop_afford_record(int fd)
{
    return keep_if_it_leaves(fd, (full_reserve() + 3) / 4);
}

int loop_spare_descriptors(void)
{
    return loop.most_fds / 8 < MOST_SPARE_FDS ? (int)(loop.most_fds / 8) : MOST_SPARE_FDS;
}

static void notice_stop(void)
{
    struct signalfd_siginfo signal;
    if (read(loop.continued, &signal, sizeof signal) <= 0)
        return;
    loop.is_late = true;
    host_note("the observer was stopped for a while, so short commands and the totals of killed "
              "processes may be missing");
}

uint64_t loop_timely_ns(void)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    notice_stop();
    return loop.is_late ? 0 : now;
}

static void wait_and_react(uint64_t due_ns)
{
    struct epoll_event events[EVENTS_AT_ONCE];
    const uint64_t now = clock_ns(CLOCK_MONOTONIC);
    const uint64_t left_ms = due_ns > now ? (due_ns - now + NS_PER_MS - 1) / NS_PER_MS : 0;
    /* What happened during a delay has been dealt with once nothing more is ready. */
    const int count =
        epoll_wait(loop.epoll, events, EVENTS_AT_ONCE, loop.is_late ? 0 : (int)left_ms);
    loop.is_late &= count != 0;
    loop.is_late |= clock_ns(CLOCK_MONOTONIC) > now + left_ms * NS_PER_MS + LATE_NS;
    if (count < 0)
        notice_stop();
    loop.turn++;
    for (int i = 0; i < count; i++) {
        const struct reaction reaction = loop.by_fd[events[i].data.fd];
        /* An earlier one may have closed it, and its number may be in new use. */
        if (reaction.ready && reaction.turn != loop.turn)
            reaction.ready(events[i].data.fd, reaction.context);
    }
}

static void close_other(const char *name, void *unused)
{
    (void)unused;
    uint64_t fd = 0;
    if (span_to_number(span_of(name), 10, &fd) && fd != STDIN_FILENO)
        close((int)fd);
}

/* It must outlive a signal to the job, and hold nothing that anybody waits for. */
static void detach(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    setsid();
    directory_each("/proc/self/fd", close_other, NULL);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO); /* NOLINT(android-cloexec-*) */

    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    loop.most_fds = files.rlim_max;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCONT);
    loop.continued = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    loop.epoll = epoll_create1(EPOLL_CLOEXEC);
}

/* The rank that has started it may be bound to one core. */
static void use_any_cpu(void)
{
    cpu_set_t all[8];
    memset(all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, all);
}

int main(int count, char **words)
{
    int listens = 0;
    getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
    if (count < 2 || !listens) {
        complain("perfrt-observer is started by `perfrt run`, and not by hand");
        return EXIT_USAGE;
    }
    records = words[1];
    detach();
    settings_load();
    ticks_start();
    host_begin();
    if (count > 2) {
        use_any_cpu();
        /* The run's `perfrt run` is on another host, and waits for those that it finds. */
        host_note_run();
        host_write(false);
        keepers_expect_rank();
    }
    inbox_listen(STDIN_FILENO, false);
    inbox_empty();
    for (;;) {
        uint64_t due_ns = look_around();
        const uint64_t turn_ns = sampling_turn();
        due_ns = turn_ns < due_ns ? turn_ns : due_ns;
        if (!keepers_serve(&due_ns))
            return EXIT_SUCCESS;
        wait_and_react(due_ns);
    }
}
