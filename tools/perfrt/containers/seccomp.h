/* Lets a Docker or Podman container call perf_event_open, and as little else as can be. */
#pragma once

#include "tools/lib/strings.h"
#include "tools/perfrt/containers/command.h"

/* Extends `profile` or, without one, the command's or the engine's own; the copy goes into
 * `directory`. Adds the options that are needed, or changes the command's. */
bool seccomp_allow_counters(struct container_command *command, const char *profile,
                            const char *directory, struct strings *options,
                            struct problem *problem);
