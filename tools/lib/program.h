/* How every program complains and ends. */
#pragma once

#include "base/compiler.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_RUN_FAILED = 125, /* `perfrt run` itself; lower values are the command's */
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

/* One line on stderr, whatever the log level. */
PRINTF(1, 2) void complain(const char *format, ...);

void print_version(void);
