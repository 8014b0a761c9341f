/* A copy of this process's record as it is now. The runtime must have started. */
#pragma once

#include "base/text/text.h"

/* Returns 0 or a negative errno. */
int snapshot_write(struct span path);
