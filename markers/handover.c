#include "markers/handover.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>

#include "backends/counters/usage.h"
#include "base/settings/settings.h"
#include "base/system/environment.h"
#include "base/system/helper_process.h"
#include "base/system/sys.h"
#include "markers/feature.h"
#include "markers/process.h"

enum {
    MILLISECOND = 1000000,
    /* So long after the parent's last look at the clock, it no longer tells when the fork was. */
    FORK_NS = MILLISECOND,
    /* A longer way here is checked against the age of the process: an exec may change the clock. */
    PLAUSIBLE_NS = 1000 * MILLISECOND,
    /* What an exec and the loader may take, and how much more for each library and each page that
     * came from a disk. Anything beyond it is taken for an earlier program's time. */
    LOADING_NS = 30 * MILLISECOND,
    LIBRARY_NS = 5 * MILLISECOND,
    MAJOR_FAULT_NS = 20 * MILLISECOND,
};

static struct handover baseline;
static bool was_received; /* from an earlier program of this process, perhaps not the last */
static uint64_t loaded_at_ticks, libraries;
static THREAD_LOCAL uint64_t forked_at_ns;

const struct handover *handover_baseline(void)
{
    return &baseline;
}

__attribute__((no_sanitize("address", "thread"))) void handover_note_loaded(void)
{
    if (libraries++)
        return;
#if defined(__x86_64__)
    loaded_at_ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(loaded_at_ticks));
#endif
}

void handover_note_fork(void)
{
    forked_at_ns = clock_ns(CLOCK_MONOTONIC);
}

void handover_receive(void)
{
    char *const digits = (char *)environment_get(setting_name(SETTING_HANDOVER));
    if (!runtime_is_preload || !handover_read(digits, &baseline) || !baseline.pid)
        return;
    was_received = !(baseline.flags & HANDOVER_TO_CHILD) && baseline.pid == (uint64_t)process_id();
    /* Programs that print or hash their environment must find the same each time. */
    memset(digits, '0', HANDOVER_DIGITS);
}

bool handover_makes_first(void)
{
    return was_received && baseline.flags & HANDOVER_FIRST;
}

static uint64_t less(uint64_t amount, uint64_t part)
{
    return amount > part ? amount - part : 0;
}

struct account {
    uint64_t user_ns, kernel_ns;
};

/* Of the process and the children that it has waited for. */
static bool read_account(struct account *account)
{
    struct rusage own = {0}, children = {0};
    if (sys(getrusage, RUSAGE_SELF, &own) < 0 || sys(getrusage, RUSAGE_CHILDREN, &children) < 0)
        return false;
    helper_processes_leave_out(&children);
    *account = (struct account){timeval_ns(own.ru_utime) + timeval_ns(children.ru_utime),
                                timeval_ns(own.ru_stime) + timeval_ns(children.ru_stime)};
    return true;
}

static bool is_addressed_here(uint64_t now_ns)
{
    uint64_t age_ns = 0;
    const bool is_from_parent =
        baseline.flags & HANDOVER_TO_CHILD && baseline.pid == (uint64_t)process.header->parent_pid;
    return (was_received || is_from_parent) && baseline.at_ns &&
           handover_is_for_file(&baseline, (const char *)getauxval(AT_EXECFN)) &&
           baseline.at_ns <= now_ns &&
           (now_ns - baseline.at_ns < PLAUSIBLE_NS || !usage_read_age(process.pid, &age_ns) ||
            now_ns - baseline.at_ns < age_ns + PLAUSIBLE_NS);
}

/* A thread that has never blocked is as old as it has run and waited. */
static uint64_t least_age(int32_t main, struct task_figures *figures)
{
    uint64_t age_ns = 0;
    usage_read_waiting(process.pid, &figures->waited_ns);
    if (!usage_read_switches(main, figures) || figures->voluntary_switches)
        usage_read_age(process.pid, &age_ns);
    const uint64_t awake_ns = usage_cpu_ns(main) + figures->waited_ns;
    return age_ns > awake_ns ? age_ns : awake_ns;
}

static void count_from_creation(uint64_t at_ns)
{
    baseline = (struct handover){.flags = HANDOVER_ALL_KNOWN, .at_ns = at_ns};
}

/* The process has had an earlier life, of which only the last `own_ns` are surely this program's.
 */
static void count_from_recently(int32_t main, uint64_t own_ns)
{
    struct task_figures figures = {0};
    const bool knows_waited = usage_read_waiting(process.pid, &figures.waited_ns);
    usage_read_switches(main, &figures);
    usage_read_cpu(main, &figures);
    const uint64_t own_cpu_ns = own_ns < figures.cpu_ns ? own_ns : figures.cpu_ns;
    figures.cpu_ns -= own_cpu_ns;
    baseline.thread = figures;
    baseline.flags = knows_waited ? HANDOVER_WAITED : 0;
    baseline.at_ns = clock_ns(CLOCK_MONOTONIC) - own_ns;
    baseline.process_cpu_ns = less(clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_cpu_ns);
}

static uint64_t ns_since_loading(void)
{
    if (!ticks_come_from_cpu || !loaded_at_ticks)
        return 0;
    return (uint64_t)((double)less(cpu_ticks(), loaded_at_ticks) * 1e9 / ticks_per_second());
}

/* The kernel does not tell when the exec was. A launcher's child may have been parked before it,
 * and a shell may have run a whole script. */
static void count_without_handover(int32_t main)
{
    struct task_figures figures = {0};
    const uint64_t age_ns = least_age(main, &figures), own_ns = ns_since_loading();
    const uint64_t loading_ns =
        LOADING_NS + libraries * LIBRARY_NS + figures.major_faults * MAJOR_FAULT_NS;
    if (!was_received && age_ns <= own_ns + figures.waited_ns + loading_ns)
        count_from_creation(clock_ns(CLOCK_MONOTONIC) - age_ns);
    else
        count_from_recently(main, own_ns);
}

/* A new run's account starts with this program, whatever the process has done before. */
static void open_account(void)
{
    struct account account = {0};
    baseline.foreign_user_ns = baseline.foreign_kernel_ns = 0;
    if (!baseline.process_cpu_ns || !read_account(&account))
        return;
    const uint64_t own_ns = handover_cpu_ns_since();
    baseline.foreign_user_ns = less(account.user_ns, own_ns);
    baseline.foreign_kernel_ns = less(account.kernel_ns, less(own_ns, account.user_ns));
}

static void choose_baseline(bool forked, bool on_main)
{
    const int32_t main = on_main ? 0 : process.pid;
    const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    struct task_figures figures = {0};
    if (forked && now_ns - forked_at_ns < FORK_NS)
        count_from_creation(forked_at_ns);
    else if (forked)
        count_from_creation(now_ns - least_age(main, &figures));
    else if (!is_addressed_here(now_ns))
        count_without_handover(main);
    /* It may be handed on as it is. */
    baseline.flags &= ~(uint64_t)HANDOVER_TO_CHILD;
}

void handover_settle(bool forked, bool on_main)
{
    struct record_header *const header = process.header;
    /* A marker library starts at the first marker, and so does its record. */
    if (!runtime_is_preload) {
        baseline = (struct handover){.at_ns = clock_ns(CLOCK_MONOTONIC)};
        return;
    }
    choose_baseline(forked, on_main);
    if (process.run.first)
        open_account();
    was_received = false;

    const uint64_t ns = handover_ns_since();
    header->start_ticks = less(ticks_now(), (uint64_t)((double)ns * 1e-9 * ticks_per_second()));
    header->start_unix_ns = less(clock_ns(CLOCK_REALTIME), ns);
}

uint64_t handover_cpu_ns_since(void)
{
    return less(clock_ns(CLOCK_PROCESS_CPUTIME_ID), baseline.process_cpu_ns);
}

uint64_t handover_ns_since(void)
{
    return less(clock_ns(CLOCK_MONOTONIC), baseline.at_ns);
}

bool handover_was_within(uint64_t ns)
{
    const uint64_t passed_ns = handover_ns_since();
    if (passed_ns < ns)
        return true;
    uint64_t waited_ns = 0;
    return baseline.flags & HANDOVER_WAITED && usage_read_waiting(thread_id(), &waited_ns) &&
           less(passed_ns, less(waited_ns, baseline.thread.waited_ns)) < ns;
}

void handover_prepare(struct handover *next)
{
    *next = (struct handover){0};
    if (usage_read_waiting(thread_id(), &next->thread.waited_ns))
        next->flags |= HANDOVER_WAITED;
    usage_read_switches(0, &next->thread);
    usage_read_cpu(0, &next->thread);
    next->at_ns = clock_ns(CLOCK_MONOTONIC);
    next->process_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (!(process.header->flags & RECORD_IS_FIRST))
        return;

    /* The next program cannot tell this one's helper processes from children. */
    struct rusage all = {0};
    sys(getrusage, RUSAGE_CHILDREN, &all);
    struct rusage real = all;
    helper_processes_leave_out(&real);
    next->flags |= HANDOVER_FIRST;
    next->foreign_user_ns =
        baseline.foreign_user_ns + less(timeval_ns(all.ru_utime), timeval_ns(real.ru_utime));
    next->foreign_kernel_ns =
        baseline.foreign_kernel_ns + less(timeval_ns(all.ru_stime), timeval_ns(real.ru_stime));
}

void handover_close_account(void)
{
    struct record_header *const header = process.header;
    struct account account = {0};
    if (!runtime_is_preload || !(header->flags & RECORD_IS_FIRST) || !read_account(&account))
        return;
    header->user_ns = less(account.user_ns, baseline.foreign_user_ns);
    header->kernel_ns = less(account.kernel_ns, baseline.foreign_kernel_ns);
    header->flags |= RECORD_HAS_ACCOUNT;
}
