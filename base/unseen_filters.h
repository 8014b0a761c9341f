/* Seccomp filters that base/sandbox.h does not know: those that the process has inherited, as from
 * systemd, and those that it has installed past the hooks. They may answer a call by killing. */
#pragma once

#include <stdbool.h>

/* Linux 5.9; the same number on every architecture. */
#define CLOSE_RANGE_NUMBER 436

enum doubtful_call { CALL_CLONE, CALL_CLOSE_RANGE, CALL_PERF_EVENT_OPEN };

/* The filters that the first caller of either function has are the inherited ones. */
void unseen_filters_note(void);

/* Whether the calling thread will survive the call. Inherited filters are tried in a child process.
 * Later ones are a program's own sandbox, which may forbid that too: no. */
bool unseen_filters_spare(enum doubtful_call call);
