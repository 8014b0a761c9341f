/* Jobs for a timeline, and its floor:
 *
 *   timeline busy|napping|idle N   N threads that compute in regions, do so between naps of 1 ms,
 * or sleep; prints a line once they run, and ends with its input timeline floor                 the
 * percent of a CPU that it takes to wake each millisecond
 */
#include "bench.h"

#include <perfrt.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

static void step(void)
{
    PERFRT_SCOPE("step");
    for (const int64_t end = now_ns() + 50000; now_ns() < end;)
        continue;
}

static void *work(void *manner)
{
    const int is_busy = !strcmp(manner, "busy"), naps = !strcmp(manner, "napping");
    PERFRT_SCOPE("solve");
    do
        step();
    while (is_busy || (naps ? usleep(1000) : pause()) == 0);
    return NULL;
}

/* It waits as the observer does. */
static int time_wakes(void)
{
    const int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    const int loop = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    const struct timespec interval = {.tv_nsec = 1000000};
    if (timerfd_settime(timer, 0, &(struct itimerspec){interval, interval}, NULL) != 0 ||
        epoll_ctl(loop, EPOLL_CTL_ADD, timer, &event) != 0)
        return 1;
    const clock_t used = clock();
    const int64_t start = now_ns();
    for (uint64_t rings; now_ns() < start + 1000000000;)
        if (epoll_wait(loop, &event, 1, -1) != 1 || read(timer, &rings, sizeof rings) < 0)
            return 1;
    return printf("%.2f\n", 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC) < 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "floor"))
        return time_wakes();
    if (argc != 3)
        return 2;
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        if (pthread_create(&(pthread_t){0}, NULL, work, argv[1]) != 0)
            return 1;
    return puts("running") < 0 || fflush(stdout) != 0 || getchar() != EOF;
}
