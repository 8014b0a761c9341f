/* Why the kernel will not count on a CPU or in another process, and what would change that. */
#include "backends/counters/perf.h"
#include "base/system/file.h"
#include "base/system/sys.h"
#include "tools/monitor/sources.h"

static const struct event dummy = {
    .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}}, .count_user = true};

static const struct excuse cpus_need_privilege = {
    "counting on a CPU needs kernel.perf_event_paranoid at 0 or below, or CAP_PERFMON",
    "as root: sysctl kernel.perf_event_paranoid=0"};
static const struct excuse not_ours = {
    "the process is another user's, or does not let itself be traced",
    "monitor it as its owner, as root or with CAP_PERFMON"};
static const struct excuse no_such_cpu = {"the kernel has no such CPU online",
                                          "choose another CPU"};
static const struct excuse has_ended = {"the process has ended", "monitor one that runs"};

static int try_open(const struct event *event, struct perf_target target)
{
    const int fd = perf_open_for(event, 0, -1, target);
    if (fd >= 0)
        file_close(fd);
    return fd < 0 ? fd : 0;
}

static bool is_denial(int error)
{
    return error == -EACCES || error == -EPERM;
}

static struct excuse as_for_own_thread(const struct event *event, int error)
{
    struct event explained = *event;
    perf_explain(&explained, error);
    return (struct excuse){explained.reason, explained.remedy};
}

/* The paranoid level gives EACCES; a seccomp filter gives something else. */
struct excuse refusal_of_cpus(uint32_t cpu)
{
    const int error = try_open(&dummy, (struct perf_target){.tid = -1, .cpu = (int32_t)cpu});
    if (error == -EACCES)
        return cpus_need_privilege;
    return error == -EPERM || error == -ENOSYS ? as_for_own_thread(&dummy, error)
                                               : (struct excuse){0};
}

struct excuse refusal_on_cpu(const struct event *event, int error, uint32_t cpu)
{
    const int plain = try_open(&dummy, (struct perf_target){.tid = -1, .cpu = (int32_t)cpu});
    if (plain == -EINVAL || plain == -ENODEV)
        return no_such_cpu;
    return plain == -EACCES ? cpus_need_privilege : as_for_own_thread(event, error);
}

struct excuse refusal_on_process(const struct event *event, int error)
{
    if (error == -ESRCH)
        return has_ended;
    return is_denial(error) && !is_denial(try_open(event, (struct perf_target){.cpu = -1}))
               ? not_ours
               : as_for_own_thread(event, error);
}
