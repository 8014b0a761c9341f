/* Brings records that their writers could not move from this host's spool to their results. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct collected {
    uint32_t moved, live, failed;
};

/* Those of a run that has just ended. A launcher that failed may return while the ranks that it
 * killed are still dying; with `ranks_are_dying`, they get a moment. */
struct collected collect_after_run(const char *records, bool ranks_are_dying);
