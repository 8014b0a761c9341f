/* lib/perfrt/seccomp.so edits Docker's and Podman's seccomp profiles, which takes jansson. */
#pragma once

#include "base/text/text.h"

struct seccomp_module {
    /* A new text that also allows perf_event_open, or null. */
    char *(*allow_counters)(const char *profile, struct problem *problem);
};

EXPORT extern const struct seccomp_module perfrt_module_seccomp;
