/* Tools that check the program, and must find nothing of perfrt's to report. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether that Valgrind tool, or with "core" any, runs this process. */
bool valgrind_runs(const char *tool);

/* ThreadSanitizer sees the runtime's calls of memcpy() and the like, but not its lock. So it is
 * told to pass over the runtime's memory, and over what the calling thread does for a while.
 * Telling it of the lock would order the program's threads, and hide their races. */
void race_checker_skip_memory(const void *at, size_t size);
void race_checker_skip_thread(bool skips);
