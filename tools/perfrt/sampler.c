#include "tools/perfrt/observer.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/launchers/launcher.h"
#include "base/settings/log.h"
#include "base/settings/settings.h"
#include "base/system/clock.h"
#include "base/text/text.h"
#include "groups/selection.h"
#include "tools/perfrt/process.h"

enum {
    NS_PER_SECOND = 1000000000,
    SEARCH_SHARE = 50, /* looking for new processes takes at most 1/50 of a CPU */
};

struct watch {
    struct plan plan;
    int32_t rank; /* whose processes to sample; -1 for all */
    struct sampled_process *processes;
};

static bool read_interval(uint64_t *ns, struct problem *problem)
{
    return interval_read(setting_name(SETTING_TIMELINE), setting(SETTING_TIMELINE), false, ns,
                         problem);
}

bool sampler_check(struct problem *problem)
{
    return !setting(SETTING_TIMELINE) || read_interval(&(uint64_t){0}, problem);
}

static void consider(const struct live_record *record, void *context)
{
    struct watch *watch = context;
    sampled_process_add(&watch->processes, record, watch->rank, &watch->plan);
}

/* False once the lifeline is cut. */
static bool sleep_until(uint64_t deadline, int lifeline)
{
    const uint64_t now = clock_ns(CLOCK_MONOTONIC), left = deadline > now ? deadline - now : 0;
    const struct timespec pause = {(time_t)(left / NS_PER_SECOND), (long)(left % NS_PER_SECOND)};
    return ppoll(&(struct pollfd){.fd = lifeline, .events = POLLIN}, 1, &pause, NULL) <= 0;
}

static void prepare(struct watch *watch)
{
    struct rank_place place;
    struct selection selection;
    struct problem ignored;
    struct rlimit files;

    launcher_read_place(&place);
    watch->rank = place.ranks == 1 ? -1 : place.rank;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    const bool muted = log_mute(true); /* the runtime says the same */
    if (selection_read(&selection, &ignored))
        events_parse(&watch->plan.list, selection.events, &ignored);
    plan_build(&watch->plan);
    log_mute(muted);
}

static void sample_until_cut(const char *records, uint64_t interval, int lifeline)
{
    static struct watch watch;
    uint64_t next = clock_ns(CLOCK_MONOTONIC) + interval, next_search = 0, next_flush = 0;

    prepare(&watch);
    while (sleep_until(next, lifeline)) {
        if (next >= next_search) {
            const uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
            live_records_each(records, consider, &watch);
            next_search = next + SEARCH_SHARE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - before);
        }
        const bool flush = next >= next_flush;
        if (flush)
            next_flush = next + NS_PER_SECOND;
        sampled_processes_sample(&watch.processes, flush);
        /* After a delay, samples are left out and not made up for. */
        next += interval * (1 + (clock_ns(CLOCK_MONOTONIC) - next + interval / 2) / interval);
    }
    sampled_processes_close(&watch.processes);
}

struct sampler sampler_start(const char *records)
{
    uint64_t interval = 0;
    int ends[2];
    sigset_t all, before;

    if (!setting(SETTING_TIMELINE) || !read_interval(&interval, &(struct problem){0}))
        return (struct sampler){0};
    if (pipe2(ends, O_CLOEXEC) != 0) {
        log_warn("no timeline: %s; raise `ulimit -n`", error_text(errno));
        return (struct sampler){0};
    }
    /* A signal to the job must not cut the samples short. */
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    const pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_NAME, "perfrt-sampler");
        close(ends[1]);
        /* The other ends of a pipeline must notice when the command closes these. */
        for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
            if (fd != ends[0])
                close(fd);
        sample_until_cut(records, interval, ends[0]);
        _exit(0);
    }
    if (pid < 0)
        log_warn("no timeline: cannot start a process: %s; raise `ulimit -u`", error_text(errno));
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[0]);
    if (pid < 0)
        close(ends[1]);
    return (struct sampler){pid < 0 ? 0 : pid, ends[1]};
}

void sampler_stop(struct sampler sampler)
{
    if (!sampler.pid)
        return;
    close(sampler.lifeline);
    waitpid(sampler.pid, NULL, 0);
}
