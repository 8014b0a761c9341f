/* Private modules, lib/perfrt/NAME.so. They hold what needs a library other than libc, so that only
 * a process that uses the feature loads it, and the application never sees its symbols. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/text.h"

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
