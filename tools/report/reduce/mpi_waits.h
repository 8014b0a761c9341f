/* Estimates, without a trace, how much of MPI's time was waiting, and for whom.
 * perfrt-accounting(7) states the method. */
#pragma once

#include "tools/report/reduce/mpi_calls.h"

/* ---- mpi_transfer.c */

enum mpi_kind mpi_kind_of(const char *call);

/* Adds a block's calls to the row's classes; unless they are `chosen`, only what they show of the
 * speed. */
void mpi_transfer_add(struct mpi_row *row, uint32_t group_size, const struct site_times *times,
                      bool chosen);

/* Sets each row's `waiting`. */
void mpi_transfer_settle(struct mpi_calls *calls, bool is_one_host);

/* Afterwards: the seconds that one of the row's calls needs for that many bytes. */
double mpi_transfer_time(const struct mpi_row *row, double bytes);

/* ---- mpi_blame.c */

/* `rows` has the row of each of its sites, and `chosen` whether it counts. */
void mpi_blame_add(struct mpi_calls *calls, const struct process *process, const uint32_t rows[],
                   const bool chosen[]);

/* Sets each row's `whom`, after its `waiting`. */
void mpi_blame_settle(struct mpi_calls *calls);
