#include "wrappers/mpi/polls.h"

#include "base/system/clock.h"
#include "base/system/lock.h"

enum {
    FIRST_TIMED = 256, /* so that a few polls are never an estimate */
    MOST_TIMED = 4096,
    LONGEST_STREAK = 127,
};

uint64_t mpi_long_poll_ticks = 1; /* all are timed if MPI has started unseen */

void mpi_polls_start(void)
{
    LOCKED;
    mpi_long_poll_ticks = (uint64_t)(ticks_per_second() * 1e-6) + 1;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* A short poll stands for the others, which cannot have taken longer than their streak. A long one
 * that was timed by chance stands for as many too, as far as long intervals were seen. */
static uint64_t ticks_of_skipped(struct mpi_polls *polls, uint64_t interval, uint64_t by_chance)
{
    const bool was_long = interval >= mpi_long_poll_ticks;
    const uint64_t streak = polls->last_start - polls->streak_start + (was_long ? 0 : interval);
    const uint64_t in_long = least(polls->skipped * by_chance, polls->unexplained);
    polls->unexplained += (was_long ? interval : 0) - in_long;
    return least(polls->skipped * polls->typical, streak) + in_long;
}

uint64_t mpi_polls_timed(struct mpi_polls *polls, uint64_t start, uint64_t ticks, bool is_empty)
{
    const uint64_t interval =
        (int64_t)(start - polls->last_start) > 0 ? start - polls->last_start : 0;
    const bool is_long = ticks >= mpi_long_poll_ticks, is_by_chance = !polls->to_skip && is_empty;
    if (is_by_chance && !is_long && interval < mpi_long_poll_ticks)
        polls->typical = ticks;
    const uint64_t skipped_ticks =
        polls->skipped ? ticks_of_skipped(polls, interval, is_by_chance && is_long ? ticks : 0) : 0;

    /* What is long may come again, and pays for the timing of a poll with each microsecond. */
    const uint64_t longest = is_empty && ticks > interval ? ticks : interval;
    if (longest >= mpi_long_poll_ticks) {
        const uint64_t wanted = least(longest / (mpi_long_poll_ticks | 1), MOST_TIMED);
        polls->to_time = wanted > polls->to_time ? (uint32_t)wanted : polls->to_time;
    }
    polls->skipped = polls->to_skip = 0;
    polls->last_start = polls->streak_start = start + ticks;
    if (polls->first_empty < FIRST_TIMED) {
        polls->first_empty += is_empty;
        polls->to_time = 0;
    } else if (polls->to_time) {
        polls->to_time--;
    } else {
        polls->random = polls->random * 1664525 + 1013904223;
        polls->to_skip = (uint32_t)((uint64_t)polls->random * (LONGEST_STREAK + 1) >> 32);
    }
    return skipped_ticks;
}
