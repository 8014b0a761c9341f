/* One `perfrt run`, whose records lie in a directory that goes when this program ends. */
#pragma once

#include "pinning/cpu_list.h"
#include "tools/lib/strings.h"

struct job {
    char *const *command;
    struct strings options; /* of perfrt run */
    char *directory;
};

/* `verbosity` is the value of -V, or null. */
void job_start(struct job *job, char *const command[], const char *verbosity);

void job_option(struct job *job, const char *name, const char *value);

/* Places the threads of one process as LIKWID does, and sets its variables. `mask` may be null. */
void job_pin(struct job *job, struct cpu_list cpus, const char *mask);

/* Keeps OpenMP's own binding, which perfrt would respect, from overriding the list. */
void job_overrule_openmp(void);

/* Returns a status as from waitpid(). Afterwards standard output is standard error. */
int job_run(const struct job *job);

/* Removes the directory, and ends as the command ended. */
int job_end(int wait_status);

/* Becomes `perfrt SUBCOMMAND ARGUMENT`. The argument may be null. */
int job_hand_over(const char *subcommand, const char *argument);
