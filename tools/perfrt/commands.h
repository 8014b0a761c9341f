/* The subcommands of `perfrt`. Each gets the arguments from its own name on, and returns the exit
 * status. To add one, write tools/NAME.c and list it here and in main.c. */
#pragma once

#include "tools/lib/program.h"

int command_run(int argc, char **argv);
int command_env(int argc, char **argv);
int command_events(int argc, char **argv);
int command_groups(int argc, char **argv);
int command_topology(int argc, char **argv);
int command_collect(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_freq(int argc, char **argv);
int command_bench(int argc, char **argv);

/* Not for users: see backends/event_vendor_outside.h. */
int command_vendor_names(int argc, char **argv);
