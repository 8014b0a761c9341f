/* What a run's sums over processes lack, and what the kernel's account can make up for. */
#pragma once

#include <stdbool.h>

struct overview;

struct gaps {
    const char *work;          /* why enough of what ran has no row to matter to a count, or null */
    double unusual_unrecorded; /* seconds beyond what a healthy run leaves in no row */
    bool has_larger_process, has_more_bytes; /* the kernel's account, than the rows */
};

/* After account_finish(). It completes the overview's sums, or marks them as lower bounds. */
void gaps_settle(struct overview *overview);
