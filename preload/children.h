/* A child inherits the affinity of the thread that starts it, so a pinned thread takes the whole
 * list for that moment. These keep errno, and are safe in a vfork child.
 *
 * A child that widened its own mask could undo one that its parent had set. */
#pragma once

#include <stdint.h>

/* A process is also lent the CPUs that its parent is likely to leave idle. */
enum offspring { OFFSPRING_PROCESS, OFFSPRING_THREAD };

/* Returns the CPU that the caller was pinned to by perfrt, or -1 if nothing has changed. */
int32_t children_widen(enum offspring offspring);
void children_narrow(int32_t cpu);

#define ON_WHOLE_LIST(offspring, call)                                                             \
    ({                                                                                             \
        const int32_t pinned_cpu = children_widen(offspring);                                      \
        const __auto_type outcome = call;                                                          \
        children_narrow(pinned_cpu);                                                               \
        outcome;                                                                                   \
    })

/* fork() widens the parent too: a child that widened itself would undo what its parent has set for
 * it meanwhile. Only the child of clone(), which no hook sees, has to. */
void children_widen_for_fork(void);
void children_narrow_after_fork(void);
void children_watch_forks(void);
void children_begin_forked(void);
