#include "base/unseen_filters.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/helper_process.h"
#include "base/lock.h"
#include "base/memory.h"
#include "base/sys.h"
#include "base/text.h"

enum { STATUS_SIZE = 16384, BOTH_CALLS = 1 << CALL_CLOSE_RANGE | 1 << CALL_PERF_EVENT_OPEN };

static struct {
    bool noted, exist, tried;
    uint32_t survived; /* a bit for each call */
    uint64_t count;
} inherited;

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

/* The child sends no SIGCHLD, so the program's wait() does not see it. It shares no memory: before
 * Linux 5.16, SIGSYS would kill all who do. */
static bool child_survives(uint32_t calls)
{
    const long child = helper_process_may_start() ? sys(clone, 0) : -1;
    if (child == 0) {
        const uint64_t all = UINT64_MAX;
        sys(rt_sigprocmask, SIG_SETMASK, &all, 0, sizeof all);
        sys(prctl, PR_SET_DUMPABLE, 0);
        if (calls & 1 << CALL_PERF_EVENT_OPEN)
            sys(perf_event_open, 0, 0, -1, -1, 0);
        if (calls & 1 << CALL_CLOSE_RANGE)
            system_call(CLOSE_RANGE_NUMBER, 1, 0, 0, 0, 0, 0);
        sys_unchecked(exit_group, 0);
    }
    int status = -1;
    return child > 0 && sys_unchecked(wait4, child, &status, __WCLONE) == child && status == 0;
}

static uint32_t calls_that_are_survived(void)
{
    if (child_survives(BOTH_CALLS))
        return BOTH_CALLS;
    uint32_t calls = 0;
    for (enum doubtful_call call = CALL_CLOSE_RANGE; call <= CALL_PERF_EVENT_OPEN; call++)
        calls |= child_survives(1 << call) ? 1 << call : 0;
    return calls;
}

static bool thread_has_filters(void)
{
    const long mode = sys(prctl, PR_GET_SECCOMP);
    return mode != 0 && mode != -EINVAL;
}

void unseen_filters_note(void)
{
    LOCKED;
    if (!inherited.noted)
        inherited.exist = thread_has_filters();
    inherited.noted = true;
}

bool unseen_filters_spare(enum doubtful_call call)
{
    LOCKED;
    unseen_filters_note();
    if (!thread_has_filters())
        return true;
    if (!inherited.exist && !sandbox_filter_count())
        return false;
    if (call == CALL_CLONE)
        return true;
    if (!inherited.exist)
        return call != CALL_PERF_EVENT_OPEN || count_unseen() == 0;
    if (!inherited.tried) {
        inherited.tried = true;
        inherited.survived = calls_that_are_survived();
        inherited.count = count_unseen();
    } else if (call == CALL_PERF_EVENT_OPEN && count_unseen() > inherited.count) {
        return false;
    }
    return inherited.survived >> call & 1;
}
