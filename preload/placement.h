/* Where a thread goes when it starts. Every call needs the lock; an assignment is null without
 * memory.
 *
 * Its creator chooses, since only there is the order of threads certain. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "markers/thread_block.h"
#include "preload/assignment.h"

/* What the creator of a thread asked for. */
struct creation {
    const void *function, *argument;
    const char *origin;
    const pthread_attr_t *attributes;
};

/* In the creator: decides the thread's kind and where it will run. */
struct assignment *placement_reserve(struct thread_identity *identity,
                                     const struct creation *creation);
void placement_cancel(struct assignment *assignment);
void placement_apply(struct assignment *assignment, pthread_t handle);

/* In the thread itself; `thread` may be null. */
void placement_begin_thread(struct assignment *assignment, struct thread *thread);

/* At the first worker or parallel region. */
void placement_pin_main(void);

/* Under `auto`, an application thread leaves the slot that this member of a team has taken. */
void placement_clear_slot(const struct assignment *member);
