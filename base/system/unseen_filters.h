/* Seccomp filters that base/system/sandbox.h has no copy of: those that the process has inherited,
 * as from systemd, and those that it has installed past the hooks. They may answer a call by
 * killing. */
#pragma once

#include <stdbool.h>

/* Linux 5.9; the same number on every architecture. */
#define CLOSE_RANGE_NUMBER 436

/* The first call has a child process try the runtime's system calls on the filters that exist, and
 * forbids those that kill. A filter that a later call finds is a program's own sandbox, which may
 * forbid that child too; then all that plain programs do not need is forbidden. */
void unseen_filters_check(void);

/* Does that too, and finds a later filter even on top of an inherited one, which takes longer. */
bool unseen_filters_spare_perf(void);
