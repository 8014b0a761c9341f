/* Polls in a tight loop take so little that two timestamps would double it. There each gets only
 * its first, and empty ones are timed at random, each for those since the one before. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* Of one site. */
struct mpi_polls {
    uint64_t last_start; /* of the latest untimed one, or where the latest timed one ended */
    uint32_t to_skip;    /* before the next is timed */
    uint32_t skipped;    /* since the latest timed one */

    uint32_t first_empty; /* counts up to a limit, before which all are timed */
    uint32_t to_time;     /* in a row, after something long */
    uint32_t random;
    uint64_t streak_start;
    uint64_t typical;     /* ticks of a short one */
    uint64_t unexplained; /* long intervals that an untimed poll began, in it or after it */
};

/* A poll, or the interval between two, is long from here on. */
extern __attribute__((visibility("hidden"))) uint64_t mpi_long_poll_ticks;

void mpi_polls_start(void);

/* After each timed poll: plans the next ones, and returns the ticks of those that were skipped. */
uint64_t mpi_polls_timed(struct mpi_polls *polls, uint64_t start, uint64_t ticks, bool is_empty);
