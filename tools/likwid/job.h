/* One `perfrt run`, whose records lie in a directory that goes when this program ends. */
#pragma once

#include "pinning/cpu_list.h"
#include "tools/lib/strings.h"
#include "tools/report/render/likwid/likwid.h"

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

/* ---- event_sets.c */

/* Has the job count them. An event string becomes a group file in the job's directory. */
void event_sets_add(struct job *job, const struct strings *sets);

/* ---- results.c */

/* Opens the value of -o, or null, and describes the CPU in `layout`. */
FILE *results_open(struct likwid_layout *layout, const char *output);

/* `output` is the value of -o, or null. Returns the exit status. */
int results_of_job(const struct job *job, struct likwid_layout *layout, const char *output);

/* ---- stethoscope.c */

struct stethoscope {
    const struct strings *sets;
    int32_t pid;          /* 0 for the layout's CPUs */
    uint64_t duration_ns; /* 0 for the length of the command, or else of the process */
    char **command;       /* may be empty */
    const char *output;   /* the value of -o, or null */
};

/* Returns the exit status. */
int stethoscope_listen(const struct stethoscope *request, struct likwid_layout *layout);
