/* What has to get into a container, whichever engine starts it. */
#pragma once

#include <stdbool.h>

#include "base/text/text.h"
#include "tools/lib/strings.h"

/* Where perfrt's files appear inside. */
#define CONTAINER_ROOT "/.perfrt"

enum { CONTAINER_MOST_BINDS = 24 };

struct container_inputs {
    const char *runtime; /* its path inside */
    const char *results; /* the directory that records are written in or under */
    struct strings names, values;
    struct bind {
        const char *outside, *inside;
        bool writable;
    } binds[CONTAINER_MOST_BINDS];
    size_t bind_count;
};

/* Replaces an earlier value. */
void inputs_set(struct container_inputs *inputs, const char *name, const char *value);

/* Takes the settings, in a form that needs neither hwloc nor libpfm4 nor any of the host's paths.
 * `cpus` is the list that the engine confines the container to, or null. */
bool inputs_take_settings(struct container_inputs *inputs, const char *cpus,
                          struct problem *problem);

/* Binds the runtime, and makes and binds `results`. With `any_user`, every user may write there. */
bool inputs_take_files(struct container_inputs *inputs, const char *results, bool any_user,
                       struct problem *problem);

/* Binds this host's spool if the results need one. It is private, so of no use to another user. */
bool inputs_take_spool(struct container_inputs *inputs, struct problem *problem);

/* Takes the variables that say which rank this is. */
void inputs_take_rank(struct container_inputs *inputs);

/* A bind as the argument of --mount, whose fields are CSV. */
const char *bind_as_mount(const struct bind *bind);

/* The same as OUTSIDE:INSIDE[:ro], which has no quoting. */
const char *bind_as_pair(const struct bind *bind);
