/* The settings of a run, for its heading. */
#pragma once

#include "tools/lib/keyset.h"

/* A new string of those PERFRT_* assignments that shaped the measurement. */
char *settings_line(const struct keyset *assignments);
