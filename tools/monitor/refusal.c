/* Why the kernel will not count on a CPU or in another process, and what would change that. */
#include "backends/counters/perf.h"
#include "tools/monitor/sources.h"

static const struct excuse cpus_need_privilege = {
    "counting on a CPU needs kernel.perf_event_paranoid at 0 or below, or CAP_PERFMON",
    "as root: sysctl kernel.perf_event_paranoid=0"};
static const struct excuse not_ours = {
    "the process is another user's, or does not let itself be traced",
    "monitor it as its owner, as root or with CAP_PERFMON"};
static const struct excuse no_such_cpu = {"the kernel has no such CPU online",
                                          "choose another CPU"};
static const struct excuse has_ended = {"the process has ended", "monitor one that runs"};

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
    const int error =
        perf_try(&least_event, 0, -1, (struct perf_target){.tid = -1, .cpu = (int32_t)cpu});
    if (error == -EACCES)
        return cpus_need_privilege;
    return error == -EPERM || error == -ENOSYS ? as_for_own_thread(&least_event, error)
                                               : (struct excuse){0};
}

struct excuse refusal_on_cpu(const struct event *event, int error, uint32_t cpu)
{
    const int plain =
        perf_try(&least_event, 0, -1, (struct perf_target){.tid = -1, .cpu = (int32_t)cpu});
    if (plain == -EINVAL || plain == -ENODEV)
        return no_such_cpu;
    return plain == -EACCES ? cpus_need_privilege : as_for_own_thread(event, error);
}

struct excuse refusal_on_process(const struct event *event, int error)
{
    if (error == -ESRCH)
        return has_ended;
    return is_denial(error) && !is_denial(perf_try(event, 0, -1, (struct perf_target){.cpu = -1}))
               ? not_ours
               : as_for_own_thread(event, error);
}
