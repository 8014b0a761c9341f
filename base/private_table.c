#include "base/private_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fork_local.h"
#include "base/lock.h"
#include "base/sys.h"
#include "base/unseen_filters.h"

enum { RANGE_UNSHARE = 2 };

struct request {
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

static int begin(void *argument)
{
    struct request *request = argument;
    request->began = is_private = true;
    return request->work(request->context);
}

/* The kernel then copies few of the program's descriptors, and they are let go at once. */
static int leave_table_and_begin(void *argument)
{
    const struct request *request = argument;
    const int highest = request->kept > STDERR_FILENO ? request->kept : STDERR_FILENO;
    if (system_call(CLOSE_RANGE_NUMBER, highest + 1, UINT32_MAX, RANGE_UNSHARE, 0, 0, 0) < 0)
        return lacks_close_range = true, -ENOSYS;
    if (highest > STDERR_FILENO + 1)
        system_call(CLOSE_RANGE_NUMBER, STDERR_FILENO + 1, highest - 1, 0, 0, 0, 0);
    return begin(argument);
}

static int run_in_helper(struct request *request)
{
    unseen_filters_check();
    if (!lacks_close_range && sandbox_allows(CLOSE_RANGE_NUMBER, NULL)) {
        const int result = helper_process_run(leave_table_and_begin, request, true);
        if (!lacks_close_range)
            return result;
    }
    return helper_process_run(begin, request, false);
}

int with_private_table_as(struct table_wishes wishes, helper_work *work, void *context)
{
    if (table_is_private())
        return work(context);
    if (!sys_is_allowed(close, STDERR_FILENO + 1))
        return -EPERM;
    LOCKED;
    struct request request = {work, context, wishes.kept, false};
    int result = !wishes.prefers_helper && caller_is_only_thread() ? begin(&request)
                                                                   : run_in_helper(&request);
    if (!request.began && (result == -ENOSYS || caller_is_only_thread()))
        result = begin(&request);
    is_private = false;
    return result;
}

int with_private_table(helper_work *work, void *context)
{
    return with_private_table_as((struct table_wishes){.kept = -1}, work, context);
}
