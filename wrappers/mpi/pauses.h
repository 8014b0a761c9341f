/* A thread that sleeps after a poll has found nothing, and then polls again, waits for MPI. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Of one thread. */
struct mpi_pauses {
    uint64_t empty_until; /* where its latest timed poll ended, or 0 if that found something */
    uint64_t frame_start, inner_ticks; /* of the region around that poll */
    uint64_t gaps;                     /* between such polls, since the kernel was last asked */
    uint64_t asked_at, cpu_ns, blockings;
};

struct mpi_site;

/* With the lock. */
void mpi_pauses_start(void);

/* After the region of a timed poll has ended. It takes a null site too. */
void mpi_pauses_note_poll(struct mpi_site *site, uint64_t ticks, bool is_empty);
