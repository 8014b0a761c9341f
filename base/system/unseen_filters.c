#include "base/system/unseen_filters.h"

#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/system/file.h"
#include "base/system/helper_process.h"
#include "base/system/lock.h"
#include "base/system/memory.h"
#include "base/system/sys.h"
#include "base/text/text.h"

enum { STATUS_SIZE = 16384 };

/* Not those without which no program is loaded: filters often judge them by their arguments. */
#define UNUSUAL_CALLS                                                                              \
    SYS_perf_event_open, CLOSE_RANGE_NUMBER, SYS_sched_setaffinity, SYS_get_mempolicy,             \
        SYS_set_mempolicy, SYS_shmget, SYS_shmat, SYS_shmctl, SYS_shmdt, SYS_flock, SYS_symlinkat, \
        SYS_kill, SYS_tgkill, SYS_socket, SYS_connect, SYS_getsockopt, SYS_sendmsg, SYS_recvmsg,   \
        SYS_bind, SYS_listen
#define USUAL_CALLS                                                                                \
    SYS_sched_getaffinity, SYS_getrusage, SYS_clock_gettime, SYS_gettid, SYS_getppid, SYS_geteuid, \
        SYS_uname, SYS_getcwd, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_readlinkat,             \
        SYS_getdents64, SYS_mkdirat, SYS_renameat, SYS_unlinkat, SYS_pwrite64, SYS_mremap,         \
        SYS_ppoll, SYS_sigaltstack, SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_nanosleep,         \
        SYS_waitid

static const int16_t unusual_calls[] = {UNUSUAL_CALLS, SYS_clone};
static const int16_t tried_calls[] = {UNUSUAL_CALLS, USUAL_CALLS};

static struct {
    bool checked, exist;
    uint64_t count; /* 0 until it is needed */
} inherited;

static void forbid_unusual_calls(void)
{
    for (size_t i = 0; i < COUNT_OF(unusual_calls); i++)
        sandbox_forbid(unusual_calls[i]);
}

/* With arguments that make each call fail or do nothing. */
static _Noreturn void try_calls(volatile uint32_t *next)
{
    const uint64_t all = UINT64_MAX;
    sys(rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof all);
    sys(prctl, PR_SET_DUMPABLE, 0);
    for (; *next < COUNT_OF(tried_calls); ++*next)
        system_call(tried_calls[*next], INT_MAX, -1, -1, -1, -1, -1);
    sys_unchecked(exit_group, 0);
    __builtin_unreachable();
}

/* A child sends no SIGCHLD, so the program's wait() does not see it. It shares one page only:
 * before Linux 5.16, SIGSYS would kill all who share the rest. */
static bool find_deadly_calls(void)
{
    volatile uint32_t *const next = sys_address(
        sys(mmap, 0, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    if (!next)
        return false;
    while (*next < COUNT_OF(tried_calls) && helper_process_may_start()) {
        const long child = sys(clone, 0);
        if (child == 0)
            try_calls(next);
        if (child < 0 || !helper_process_await(child))
            break;
        if (*next < COUNT_OF(tried_calls))
            sandbox_forbid(tried_calls[(*next)++]);
    }
    const bool is_complete = *next == COUNT_OF(tried_calls);
    sys(munmap, next, sizeof *next);
    return is_complete;
}

/* Kernels before 5.9 do not tell how many there are, and give 1. */
static uint64_t count_unseen(void)
{
    uint64_t count = 0;
    char *status = memory_take(STATUS_SIZE);
    if (status && file_read_text("/proc/thread-self/status", status, STATUS_SIZE) > 0)
        text_number_after(status, "\nSeccomp_filters:", &count);
    memory_give(status, STATUS_SIZE);
    const uint32_t seen = sandbox_filter_count();
    return count > seen ? count - seen : !seen;
}

void unseen_filters_check(void)
{
    LOCKED;
    const bool is_first = !inherited.checked;
    inherited.checked = true;
    if (inherited.exist || (!is_first && sandbox_filter_count()))
        return;
    const long mode = sys(prctl, PR_GET_SECCOMP);
    if (mode == 0 || mode == -EINVAL)
        return;
    inherited.exist = is_first;
    if (!is_first || !find_deadly_calls())
        forbid_unusual_calls();
}

bool unseen_filters_spare_perf(void)
{
    LOCKED;
    unseen_filters_check();
    if (!sandbox_allows(SYS_perf_event_open, NULL))
        return false;
    if (!inherited.exist && !sandbox_filter_count())
        return true;
    const uint64_t count = count_unseen();
    if (inherited.exist && !inherited.count)
        inherited.count = count;
    if (count > inherited.count)
        forbid_unusual_calls();
    return count <= inherited.count;
}
