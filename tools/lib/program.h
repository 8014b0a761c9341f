/* How every program prints, complains and ends. No text that passes here can steer a terminal. */
#pragma once

#include <stdlib.h>

#include "base/compiler.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_RUN_FAILED =
        125, /* perfrt's own failure around a command; lower values are the command's */
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

/* What give_up() ends with. */
extern int failure_status;

/* In place of printf(), for any text that is not perfrt's own. Line breaks and tabs stay. */
PRINTF(1, 2) void print(const char *format, ...);

/* One line on stderr, whatever the log level. */
PRINTF(1, 2) void complain(const char *format, ...);

#define give_up(...) (complain(__VA_ARGS__), exit(failure_status))

/* Returns `status`, or a failure if standard output did not take everything. */
int flush_output(int status);

void set_variable(const char *name, const char *value);
