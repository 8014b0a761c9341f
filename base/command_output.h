/* Runs a command from inside a program, which sees no descriptor, child or signal of it. */
#pragma once

#include <stddef.h>

struct command_output {
    size_t size; /* the most that is taken; the caller sets it */
    char *bytes; /* terminated */
    size_t used;
};

/* The command gets the environment without LD_PRELOAD. Returns 0 if it succeeded, or a negative
 * errno. */
int command_output_take(const char *const words[], struct command_output *output);
void command_output_free(struct command_output *output);
