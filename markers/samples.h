/* Tells the observer which region was open at each of a thread's samples. The head of the thread's
 * ring moves at a sample, and at the next marker the thread logs the region that is still open. */
#pragma once

#include "markers/thread.h"

/* At the thread's first marker, and at its end. */
void samples_open(struct thread *thread);
void samples_close(struct thread *thread);

/* Whether markers must look at all. */
bool samples_are_taken(const struct thread *thread);

ALWAYS_INLINE bool samples_have_come(const struct thread *thread)
{
    return *thread->samples.head != thread->samples.seen;
}

void samples_log(struct thread *thread);

/* Before the innermost open region changes. Needs GATE_BUSY. */
ALWAYS_INLINE void samples_note(struct thread *thread)
{
    if (unlikely(samples_have_come(thread)))
        samples_log(thread);
}
