/* Moves the records that killed processes have left in this host's spool to their places. */
#pragma once

#include <stdint.h>

struct collected {
    uint32_t moved, live, failed;
};

/* Those bound for somewhere under `directory`, or all if that is null. Says why one stays. */
struct collected collect_records(const char *directory);
