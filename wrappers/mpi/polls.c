#include "wrappers/mpi/polls.h"

#include "base/system/clock.h"
#include "base/system/lock.h"

enum {
    FIRST_TIMED = 256, /* so that a few polls are never an estimate */
    MOST_TIMED = 4096,
    LONGEST_STREAK = 255,
    /* In microseconds: a find that makes its site suspect, and the most that is guessed for one. */
    SLOW_FIND = 100,
    LONGEST_FIND = 4000,
    FINDS_TIMED = 8,
    /* Nanoseconds of perfrt's own that no timed poll includes, without timestamps. They count as
     * the polls', or a loop that only waits would seem to work for a third of its time. */
    OWN_IF_TIMED = 30,
    OWN_IF_UNTIMED = 7,
};

uint32_t mpi_large_requests;

/* A poll, or the interval between two, is long from here on. None is short if MPI began unseen. */
static uint64_t microsecond;
static uint64_t timestamp_ticks; /* which a timed poll includes, and an untimed one does not */

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t beyond(uint64_t ticks, uint64_t part)
{
    return ticks - least(ticks, part);
}

void mpi_polls_start(void)
{
    LOCKED;
    enum { ROUNDS = 4, IN_A_ROW = 16 };
    uint64_t quickest = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        const uint64_t start = cpu_ticks();
        for (int i = 1; i < IN_A_ROW; i++)
            (void)cpu_ticks();
        quickest = least(quickest, cpu_ticks() - start);
    }
    timestamp_ticks = quickest / IN_A_ROW;
    microsecond = (uint64_t)(ticks_per_second() * 1e-6) + 1;
}

static uint64_t skipped_of(const struct mpi_polls *polls)
{
    return polls->planned - polls->to_skip;
}

/* What the streak has taken too long was most likely this poll. */
uint64_t mpi_polls_guess(const struct mpi_polls *polls, uint64_t elapsed, bool is_empty,
                         bool was_disturbed)
{
    const uint64_t usual = is_empty || !polls->typical_find ? polls->typical : polls->typical_find;
    const uint64_t excess = beyond(elapsed, skipped_of(polls) * polls->period);
    if (excess < usual + microsecond)
        return least(usual, elapsed);
    return was_disturbed ? excess : least(excess, LONGEST_FIND * microsecond);
}

/* A short poll stands for the others, which cannot have taken longer than their streak. A long one
 * that was timed by chance stands for as many too, as far as streaks have taken too long. */
static void end_streak(struct mpi_polls *polls, uint64_t elapsed, uint64_t excess,
                       uint64_t long_by_chance)
{
    const uint64_t skipped = skipped_of(polls);
    polls->unexplained += excess >= microsecond ? excess : 0;
    const uint64_t in_long = least(skipped * long_by_chance, polls->unexplained);
    polls->unexplained -= in_long;
    polls->owed += least(skipped * polls->typical, elapsed) + in_long;
    polls->period = least(least(elapsed / skipped, 2 * polls->period + 1), microsecond);
}

static uint32_t next_streak(struct mpi_polls *polls, bool is_empty)
{
    if (polls->first_empty < FIRST_TIMED) {
        polls->first_empty += is_empty;
        polls->to_time = 0;
        return 0;
    }
    if (polls->to_time) {
        polls->to_time--;
        return 0;
    }
    /* What follows a find is seldom the next poll. */
    if (!is_empty || polls->finds_to_time || !polls->period)
        return 0;
    polls->random = polls->random * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)polls->random * (LONGEST_STREAK + 1) >> 32);
}

void mpi_polls_timed(struct mpi_polls *polls, uint64_t elapsed, uint64_t ticks, bool is_empty)
{
    const uint64_t skipped = skipped_of(polls), excess = beyond(elapsed, skipped * polls->period);
    const bool is_long = ticks >= microsecond, is_by_chance = !polls->to_skip;
    const uint64_t in_poll = is_empty && is_long ? ticks : 0;
    if (is_by_chance && !is_long && !is_empty)
        polls->typical_find = ticks;
    if (is_by_chance && !is_long && is_empty && (skipped || excess < microsecond)) {
        polls->typical = beyond(ticks, timestamp_ticks) + microsecond * OWN_IF_UNTIMED / 1000;
        if (!polls->period)
            polls->period = ticks;
    }
    if (!skipped && polls->first_empty == FIRST_TIMED && elapsed < microsecond)
        polls->owed += least(elapsed, timestamp_ticks + microsecond * OWN_IF_TIMED / 1000);
    if (skipped)
        end_streak(polls, elapsed, excess, is_by_chance ? in_poll : 0);

    /* What is long may come again, and pays for the timing of further polls. */
    if (in_poll || excess >= microsecond) {
        const uint64_t wanted = least(1 + (in_poll + excess / 16) / (microsecond | 1), MOST_TIMED);
        polls->to_time = wanted > polls->to_time ? (uint32_t)wanted : polls->to_time;
    }
    if (!is_empty)
        polls->finds_to_time = ticks >= SLOW_FIND * microsecond
                                   ? FINDS_TIMED
                                   : (uint32_t)beyond(polls->finds_to_time, 1);
    polls->planned = polls->to_skip = next_streak(polls, is_empty);
}
