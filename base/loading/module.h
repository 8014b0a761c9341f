/* Private modules, lib/perfrt/NAME.so. They hold what needs a library other than libc, so that only
 * a process that uses the feature loads it, and the application never sees its symbols. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/text/text.h"

struct module {
    void *handle;
    void *entry; /* the exported symbol perfrt_module_NAME */
};

/* The lib/ that holds this code, or that lies beside the bin/ that does. */
bool module_find_directory(char path[PATH_MAX]);

/* False if the program's seccomp filter forbids what libraries do. */
bool module_may_load(void);

bool module_open(struct module *module, const char *name, struct problem *problem);

/* Unloads the module's libraries too, unless it was linked with -z nodelete. */
void module_close(struct module *module);

/* Has a function called before each module_open(), or with null no longer. */
void module_watch(void (*before_opening)(void));

/* Runs a command from inside a program, which sees no descriptor, child or signal of it. */
struct command_output {
    size_t size; /* the most that is taken; the caller sets it */
    char *bytes; /* terminated */
    size_t used;
};

/* The command gets the environment without LD_PRELOAD. Returns 0 if it succeeded, or a negative
 * errno. */
int command_output_take(const char *const words[], struct command_output *output);
void command_output_free(struct command_output *output);

/* Starts a command that is no child of the program, and has no descriptor but the one from
 * `open_input`, as its standard input. Returns 0 or a negative errno. */
int command_start_detached(const char *const words[], int (*open_input)(void));
