/* The subcommands of `perfrt`. Each gets the arguments from its own name on, and returns the exit
 * status. To add one, write tools/NAME.c and list it here and in main.c. */
#pragma once

#include "base/compiler.h"

enum exit_status {
    EXIT_USAGE = 2,
    EXIT_RUN_FAILED = 125, /* `perfrt run` itself; lower values are the command's */
    EXIT_NOT_EXECUTABLE = 126,
    EXIT_NOT_FOUND = 127,
};

int command_run(int argc, char **argv);
int command_env(int argc, char **argv);
int command_report(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_top(int argc, char **argv);
int command_monitor(int argc, char **argv);
int command_events(int argc, char **argv);
int command_groups(int argc, char **argv);
int command_topology(int argc, char **argv);
int command_collect(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_freq(int argc, char **argv);
int command_bench(int argc, char **argv);

/* Not for users: see backends/event_vendor_outside.h. */
int command_vendor_names(int argc, char **argv);

/* Becomes the report tool, whose `name` says what it is to do. Returns only after a message. */
void start_report_tool(char *name, char **argv);

/* One line on stderr, whatever the log level. */
PRINTF(1, 2) void complain(const char *format, ...);

void print_version(void);
