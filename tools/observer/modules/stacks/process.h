/* A process as /proc shows it, and the way to its files. */
#pragma once

#include <sys/stat.h>

#include "tools/observer/modules/stacks/stacks.h"

struct process {
    int32_t pid, own_pid, parent;
    uid_t user;
    uint64_t start_ticks, started_ns;
    uint64_t stack_address; /* a fork keeps it, and an exec does not */
    int root, mounts;       /* -1 if they are ours */
};

/* False with errno. An `own_pid` of 0 is looked up. */
bool process_open(struct process *process, int32_t pid, int32_t own_pid);
void process_close(struct process *process);

/* Visits the executable ones, in the order of their addresses. False with errno. */
bool process_each_mapping(const struct process *process,
                          void (*visit)(const struct code_mapping *mapping, void *context),
                          void *context);

/* These two give a descriptor of a regular file, or -1. */

int process_open_path(const struct process *process, const char *path, struct stat *status);

/* The very file that was mapped, never one that has taken its name. */
int process_open_mapped(const struct process *process, const struct code_mapping *mapping,
                        struct stat *status);
