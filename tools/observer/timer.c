#include <sys/timerfd.h>

#include "tools/observer/timeline.h"

/* Setting it also clears it. */
static void wind(const struct timer *timer)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC) + timer->interval_ns / 4;
    const uint64_t passed = now > timer->origin_ns ? now - timer->origin_ns : 0;
    const uint64_t at = timer->origin_ns + (passed / timer->interval_ns + 1) * timer->interval_ns;
    const struct timespec due = {(time_t)(at / NS_PER_SECOND), (long)(at % NS_PER_SECOND)};
    timerfd_settime(timer->fd, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = due}, NULL);
}

static void react(int fd, void *context)
{
    const struct timer *timer = context;
    (void)fd;
    timer->ring();
    if (timer->is_running)
        wind(timer);
}

bool timer_start(struct timer *timer, uint64_t origin_ns, uint64_t interval_ns)
{
    timer_stop(timer);
    timer->fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (timer->fd < 0)
        return false;
    timer->origin_ns = origin_ns;
    timer->interval_ns = interval_ns;
    timer->is_running = true;
    loop_add(timer->fd, react, timer);
    wind(timer);
    return true;
}

void timer_stop(struct timer *timer)
{
    if (timer->is_running)
        loop_close(timer->fd);
    timer->is_running = false;
}
