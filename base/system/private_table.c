#include "base/system/private_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/system/fork_local.h"
#include "base/system/lock.h"
#include "base/system/sys.h"
#include "base/system/unseen_filters.h"

enum { RANGE_UNSHARE = 2 };

struct request {
    helper_work *open; /* null once it has run */
    helper_work *work;
    void *context;
    int kept;
    bool began;
};

static bool is_required, lacks_close_range;
static THREAD_LOCAL bool is_private;

void private_table_require(void)
{
    is_required = true;
}

/* The answer lasts while the lock is held, since only the caller could make another thread. */
bool caller_is_only_thread(void)
{
    bool *const known = &fork_local()->lock.is_only_thread;
    struct stat status = {0};
    if (!*known && !helper_process_parent())
        *known =
            sys(newfstatat, AT_FDCWD, "/proc/self/task", &status, 0) == 0 && status.st_nlink == 3;
    return *known;
}

bool table_is_private(void)
{
    return !is_required || is_private;
}

static int open_kept(void *argument)
{
    struct request *request = argument;
    if (request->open)
        request->kept = request->open(request->context);
    request->open = NULL;
    return request->kept;
}

static int begin(void *argument)
{
    struct request *request = argument;
    if (open_kept(request) < 0)
        return request->kept;
    request->began = is_private = true;
    return request->work(request->context);
}

/* The kernel then copies few of the program's descriptors, and they are let go at once. */
static int leave_table_and_begin(void *request)
{
    const int kept = open_kept(request), highest = kept > STDERR_FILENO ? kept : STDERR_FILENO;
    if (system_call(CLOSE_RANGE_NUMBER, highest + 1, UINT32_MAX, RANGE_UNSHARE, 0, 0, 0) < 0)
        return lacks_close_range = true, -ENOSYS;
    if (highest > STDERR_FILENO + 1)
        system_call(CLOSE_RANGE_NUMBER, STDERR_FILENO + 1, highest - 1, 0, 0, 0, 0);
    return begin(request);
}

static int run_in_helper(struct request *request)
{
    unseen_filters_check();
    if (!lacks_close_range && sandbox_allows(CLOSE_RANGE_NUMBER, NULL)) {
        const int result = helper_process_run(leave_table_and_begin, request, true);
        if (!lacks_close_range)
            return result;
    }
    if (request->open)
        helper_process_run(open_kept, request, true);
    open_kept(request);
    return helper_process_run(begin, request, false);
}

static int run(struct request *request, bool prefers_helper)
{
    if (table_is_private())
        return open_kept(request) < 0 ? request->kept : request->work(request->context);
    if (!sys_is_allowed(close, STDERR_FILENO + 1))
        return -EPERM;
    LOCKED;
    int result =
        !prefers_helper && caller_is_only_thread() ? begin(request) : run_in_helper(request);
    if (!request->began && (result == -ENOSYS || caller_is_only_thread()))
        result = begin(request);
    is_private = false;
    return result;
}

int with_private_table(helper_work *work, void *context)
{
    return run(&(struct request){.work = work, .context = context}, false);
}

int with_helpers_table(helper_work *work, void *context)
{
    return run(&(struct request){.work = work, .context = context}, true);
}

int with_helpers_table_after(helper_work *open, helper_work *work, void *context)
{
    struct request request = {.open = open, .work = work, .context = context};
    run(&request, true);
    return open_kept(&request);
}
