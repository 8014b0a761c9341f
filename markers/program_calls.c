#include "markers/program_calls.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>

#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/fork_in_marker.h"
#include "markers/life_cycle.h"
#include "markers/record_file.h"
#include "markers/thread_life.h"

/* seccomp()'s operations. */
enum { SET_MODE_STRICT, SET_MODE_FILTER };

struct filter {
    const struct filter_step *steps;
    uint32_t count;
    bool is_strict;
};

static void restart_counters(void)
{
    if (!process_is_running())
        return;
    KEEP_ERRNO;
    LOCKED;
    struct thread *thread = thread_if_known();
    if (!thread || !thread->block)
        return;
    counters_enable(&thread->counters);
    meter_renew_watch(&thread->meter);
}

/* False for a call that installs nothing, as when a library tries what the kernel has. */
static bool find_filter(long number, long a, long b, long c, struct filter *filter)
{
    const bool by_prctl = number == SYS_prctl;
    *filter = (struct filter){.is_strict = by_prctl ? b == SECCOMP_MODE_STRICT
                                                    : (int)a == SET_MODE_STRICT && !(int)b && !c};
    const struct sock_fprog *program = (const void *)c;
    if (filter->is_strict || (by_prctl ? b != SECCOMP_MODE_FILTER : (int)a != SET_MODE_FILTER) ||
        !address_is_readable(program))
        return filter->is_strict;
    filter->steps = (const struct filter_step *)program->filter;
    filter->count = program->len;
    return filter->count && filter->count <= BPF_MAXINSNS && address_is_readable(filter->steps) &&
           address_is_readable(filter->steps + filter->count - 1);
}

static void list_forbidden_calls(const struct filter *filter, char *names, size_t size)
{
    static const struct {
        const char *name;
        long number, arguments[6];
    } needed[] = {
        {"clock_gettime", SYS_clock_gettime, {CLOCK_THREAD_CPUTIME_ID}},
        {"getrusage", SYS_getrusage, {0}},
        {"gettid", SYS_gettid, {0}},
        {"mmap", SYS_mmap, {0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1}},
        {"openat", SYS_openat, {AT_FDCWD, 0, O_RDWR | O_CLOEXEC}},
    };
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!filter_program_allows(filter->steps, filter->count, needed[i].number,
                                   needed[i].arguments))
            text_append(names, size, "%s%s", names[0] ? ", " : "", needed[i].name);
}

/* What may be impossible afterwards. */
static void prepare_for(const struct filter *filter)
{
    if (!process_ready() || !process_is_running())
        return;
    LOCKED;
    thread_adopt(false);
    record_file_publish();
    process_calibrate();
    if (!filter->is_strict &&
        !filter_program_allows(filter->steps, filter->count, SYS_sched_setaffinity, NULL))
        TELL_FEATURES(affinity_freezes);
    char names[128] = "";
    list_forbidden_calls(filter, names, sizeof names);
    if (filter->is_strict)
        log_warn("the program enters seccomp's strict mode, so nothing is measured from there on");
    else if (names[0])
        log_warn("the program installs a seccomp filter that forbids %s, so what needs those calls "
                 "is unavailable",
                 names);
}

static uint32_t expect_filter(const struct filter *filter)
{
    KEEP_ERRNO;
    prepare_for(filter);
    if (filter->is_strict)
        process_leave_thread_alone();
    lock_take();
    const uint32_t added = sandbox_add(filter->steps, filter->count);
    lock_release();
    lock_await_unblocking();
    return added;
}

static void forget_filter(uint32_t added)
{
    KEEP_ERRNO;
    LOCKED;
    sandbox_take_back(added);
}

void program_fork_begins(void)
{
    TELL_FEATURES(bare_fork_begins);
    fork_in_marker_before();
}

void program_fork_ends(bool is_child)
{
    fork_in_marker_after(is_child);
    if (!is_child)
        TELL_FEATURES(bare_fork_ends);
}

long program_call(system_caller *caller, long number, long a, long b, long c, long d, long e)
{
    const bool forks = program_call_forks(number, a);
    const bool disables = number == SYS_prctl && (int)a == PR_TASK_PERF_EVENTS_DISABLE;
    struct filter filter;
    const bool installs = !forks && !disables && find_filter(number, a, b, c, &filter);
    const uint32_t added = installs ? expect_filter(&filter) : 0;
    if (forks)
        program_fork_begins();
    const long result = caller(number, a, b, c, d, e, 0);
    if (forks)
        program_fork_ends(result == 0);
    if (installs && result < 0)
        forget_filter(added);
    if (disables && result == 0)
        restart_counters();
    return result;
}
