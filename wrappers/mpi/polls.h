/* Polls in a tight loop take so little that timestamps would double it. There a streak of them, of
 * random length, is only counted. The timed polls around it tell how long it has taken in all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"

/* Of one site. */
struct mpi_polls {
    uint32_t to_skip;     /* what is left of the streak */
    uint32_t planned;     /* its whole length */
    uint64_t frame_start; /* of the region around it, with whose call it ends */
    intptr_t gate;        /* the thread's, which must not change either */

    uint64_t streak_start, inner_ticks; /* the second is that region's, at the first */
    uint32_t first_empty;               /* counts up to a limit, before which all are timed */
    uint32_t to_time;                   /* in a row, after something long */
    uint32_t finds_to_time;             /* all are timed until so many have found something */
    uint32_t random;
    uint64_t typical, typical_find; /* ticks of short polls */
    uint64_t period;                /* from one poll to the next */
    uint64_t unexplained;           /* what streaks took too long, in polls or between them */
    uint64_t owed;                  /* ticks of untimed polls that the record still lacks */
};

/* Requests in flight that are so large that any poll may take long to move them. Then all polls
 * are timed. The ledger's holder writes it. */
enum { MPI_LARGE_REQUEST = 64 << 10 };
extern __attribute__((visibility("hidden"))) uint32_t mpi_large_requests;

void mpi_polls_start(void);

/* The ticks of an untimed poll that has found something, or in which the thread was sampled or
 * switched out. `elapsed` runs from the streak's start to now, without other regions. */
uint64_t mpi_polls_guess(const struct mpi_polls *polls, uint64_t elapsed, bool is_empty,
                         bool was_disturbed);

/* After each poll that has a time: adds to `owed`, and plans the next streak. `elapsed` ends where
 * that poll began. */
void mpi_polls_timed(struct mpi_polls *polls, uint64_t elapsed, uint64_t ticks, bool is_empty);
