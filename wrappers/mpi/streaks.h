/* Puts the untimed polls of wrappers/mpi/polls.h into a thread's regions. */
#pragma once

#include "markers/entering.h"
#include "wrappers/mpi/sites.h"

ALWAYS_INLINE bool streak_is_disturbed(const struct thread *thread, intptr_t gate)
{
    return unlikely(samples_have_come(thread)) ||
           (likely(gate == GATE_WATCH) && unlikely(meter_was_switched(&thread->meter)));
}

/* The thread is busy, and had this gate. */
ALWAYS_INLINE bool streak_goes_on(const struct thread *thread, intptr_t gate,
                                  const struct mpi_polls *polls)
{
    return likely(polls->to_skip) && likely(gate == polls->gate) &&
           likely(thread->top->start == polls->frame_start) &&
           likely(!__atomic_load_n(&mpi_large_requests, __ATOMIC_RELAXED)) &&
           !streak_is_disturbed(thread, gate);
}

ALWAYS_INLINE void streak_count_untimed(struct mpi_site *site)
{
    site->polls.to_skip--;
    site->empty_polls->calls++;
    site->path->region->calls++;
}

/* After a poll's region has ended. It takes a null site too. */
void streak_count_timed(struct mpi_site *site, const struct mpi_call *call, uint64_t ticks);

/* An untimed poll has found something, or a sample or a switch has come: it gets its frame. */
void streak_time_afterwards(struct mpi_call *call, struct mpi_site *site, uint64_t now);
