/* Tells the programs that a launcher runs for itself, such as a script's grep, from the job's. */
#pragma once

#include <stdbool.h>

/* Called in a launcher, with its file, and whether that is a script. */
void launcher_mark_descendants(const char *path, bool is_script);

/* Otherwise takes the mark away, so that a rank's descendants need not ask. */
bool launcher_started_this_for_itself(void);
