/* A marker that finds its thread busy. Either it runs in a signal handler that has interrupted
 * another marker, or such a handler has jumped away, and the other marker will never finish. */
#pragma once

#include <stdbool.h>

#include "markers/thread.h"

/* In the second case, puts the thread's state in order and returns true. The gate stays busy. */
bool jump_from_marker_repair(struct thread *thread);

/* If not, a thread that blocks no signal is in no handler. */
bool some_handler_blocks_nothing(void);
