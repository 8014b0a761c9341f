/* Finds perfrt's other files from where this executable is, so that the tree can be moved. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "base/text/text.h"

#define INSTALLED_RUNTIME "lib/libperfrt.so"
#define INSTALLED_MODULES "lib/perfrt"
#define INSTALLED_COMMAND "bin/perfrt"
#define INSTALLED_REPORT_TOOL "bin/perfrt-report"
#define INSTALLED_MONITOR "libexec/perfrt/perfrt-monitor"
#define INSTALLED_WITNESS "libexec/perfrt/signal-witness"

/* The absolute path of an existing file that is `relative` to the prefix. */
bool installation_find(char path[PATH_MAX], const char *relative, struct problem *problem);
