/* The program's table of descriptors is not ours: a number that open() returns may be the program's
 * a moment later. So whatever needs a descriptor is done where no other thread can reach the table:
 * in a helper process, or in place while the caller is the only thread. Mappings outlast that.
 *
 * A check before each use would only narrow the race. A thread would be cheaper than a helper, but
 * the runtime starts none. */
#pragma once

#include <stdbool.h>

#include "base/system/helper_process.h"

/* Says that this code runs inside a program. Until then, all work is done in place. */
void private_table_require(void);

/* Returns what `work` does, or a negative errno if it could not be run. It holds the lock, finds
 * only descriptors 0 to 2 open, and must close what it opens. Calls nest. */
int with_private_table(helper_work *work, void *context);

/* Whether the caller may hold a descriptor now. */
bool table_is_private(void);

/* Needs the lock. False if that cannot be told. */
bool caller_is_only_thread(void);

/* The same in a helper process wherever there can be one. What it opens then has no owner that
 * could stop it by prctl(PR_TASK_PERF_EVENTS_DISABLE). */
int with_helpers_table(helper_work *work, void *context);

/* Before that, `open` runs in the program's table, and returns a negative errno or a descriptor
 * that `work` finds open too. Returns what `open` did; `work` may not have run. */
int with_helpers_table_after(helper_work *open, helper_work *work, void *context);
