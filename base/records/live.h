/* The records of the processes that run on this host now. For the commands, not for the runtime. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/system/clock.h"

struct live_record {
    const char *path;        /* where it lies, which may be the spool */
    const char *destination; /* where it will lie in the end */
    int fd;                  /* open for reading, during the visit */
};

/* Visits those under a result directory or a run's directory, and those bound for there. Needs
 * settings_load(). */
void live_records_each(const char *directory,
                       void (*visit)(const struct live_record *record, void *context),
                       void *context);

/* Whether its writer still holds it. */
bool live_record_is_held(int fd);

/* ---- task.c: another process's threads, as /proc shows them. For the commands, not for the
 * runtime. A record has the ids of its writer's PID namespace; these calls find those of ours. */

#define TASK_NOT_FOUND_REASON                                                                      \
    "/proc does not show it here, as with a PID namespace that is not below this one, or hidepid"

/* The writer of a record whose header says `pid`; 0 if it cannot be found. */
int32_t task_find_process(const struct live_record *record, int32_t pid);

/* The thread of the found `process` that calls itself `tid`; 0 if there is none. A good `guess`
 * spares a search. */
int32_t task_find_thread(int32_t process, int32_t tid, int32_t guess);

/* Sums since the thread was created. NAN stands for what this kernel does not tell. */
struct task_reading {
    double cpu_ns;       /* of a running thread: as of the scheduler's last tick */
    double waited_ns;    /* for a CPU */
    double turns;        /* on one */
    double kernel_share; /* of its CPU time */
    double switches, minor_faults, major_faults;
    uint64_t at_ns; /* CLOCK_MONOTONIC */
    int32_t cpu;    /* where it last ran */
    char state;     /* as in proc_pid_stat(5) */
};

#define TASK_UNKNOWN                                                                               \
    ((struct task_reading){NAN, NAN, NAN, NAN, NAN, NAN, NAN, clock_ns(CLOCK_MONOTONIC), -1, '?'})

/* False, with nothing known but the time, if the thread is gone. */
bool task_read(int32_t process, int32_t thread, struct task_reading *reading);

/* A thread's files, for one who reads them in parts or often. Opening one costs several times what
 * reading it does, so those stay open whose descriptors are under `keep_below`. */
struct task_files {
    int32_t process, thread;
    int keep_below;
    int kept[5]; /* 0 for none */
};

void task_files_close(struct task_files *files);

/* As task_read(), in two steps. The first is cheap, and gives the times and the turns. */
bool task_read_schedule(struct task_files *files, struct task_reading *reading);
bool task_read_rest(struct task_files *files, struct task_reading *reading);

/* And the rest in two, of which the first is the dearest. Both give the state. */
bool task_read_switches(struct task_files *files, struct task_reading *reading);
bool task_read_stat(struct task_files *files, struct task_reading *reading);

/* What its system calls have moved. It takes the right to trace the process. */
bool task_read_bytes(struct task_files *files, uint64_t *read, uint64_t *written);

/* Its process's; 0 if that is ending. */
uint64_t task_read_resident_pages(struct task_files *files);
