/* How a run ended, and which of its processes were killed. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

/* The processes that one signal killed. */
struct deaths {
    uint64_t count;
    struct keyset names; /* of the first few */
    int32_t last_rank;
};

/* A process that ended badly. */
struct failure {
    char *name; /* null for none */
    double moment;
    int32_t wait_status;
};

/* A process that exited with an error or was killed, whatever became of the run. */
struct mishap {
    char program[16]; /* as short as the kernel has it */
    int32_t wait_status;
    uint64_t count;
    bool has_record;
};

struct ending {
    bool lacks_ranks; /* set by the reader: some left no record */
    struct keyset mishap_keys;
    struct mishap *mishaps; /* by id there */
    uint32_t mishap_count;
    bool is_observed;
    struct failure first_rank; /* the first to exit with an error or to crash */
    uint64_t failed_ranks;
    struct failure *by_status; /* of other processes that exited so, the last to start */
    uint32_t status_count;
    bool has_statuses; /* some process's is known */

    /* Whose status it is. The higher stands for more of the run. */
    enum { OF_NOBODY, OF_RANK, OF_FIRST_PROCESS, OF_RANKS_COMMAND, OF_COMMAND } source;
    int32_t wait_status;
    bool cut_short;    /* a first process was killed */
    bool first_exited; /* a first process did, if perhaps with an unknown status */
    struct elder {
        int32_t pid;
        const struct key *program; /* in `programs` */
    } * elders;                    /* the processes so far of `elders_rank` */
    uint32_t elder_count;
    int32_t elders_rank;
    struct keyset programs;
    struct failure victim;  /* the first that was killed other than as an idle worker */
    struct failure sleeper; /* of the killed programs, the one with most CPU time */
    double sleeper_cpu_time, most_cpu_time; /* the latter of one that was not killed */
    double commands_cpu_time;
    struct deaths *deaths; /* by signal; 0 for an unknown one */
    uint32_t signal_count;
    uint64_t oom_kills; /* on the run's hosts while it ran, of anybody's processes */
};

/* Takes a process, or an account. */
void ending_add(struct ending *ending, const struct process *process);

/* Meaningless unless the run is known to have exited. */
struct value ending_exit_status(const struct ending *ending);

/* A new string such as "SIGSEGV"; null unless a signal is known to have ended the run. */
char *ending_signal(const struct ending *ending);

/* The same two for one process. */
struct value ending_exit_status_of(const struct process *process);
char *ending_signal_of(const struct process *process);

/* A new string such as "app exited with status 3"; null if healthy runs have it by chance. */
char *ending_mishap_text(const struct ending *ending, const struct mishap *mishap);

/* Whether it has ended, and nothing says that it failed. It may have killed its own workers. */
bool ending_is_good(const struct ending *ending);

/* Only the command knows how a rank without a record ended. */
bool ending_may_hide_a_failure(const struct ending *ending);

/* A new string such as "exit status 139; SIGSEGV killed rank 1", or null if there is no alarm. */
char *ending_alarm(const struct ending *ending);

/* The same, but also if some work was cut off although the run went on. */
char *ending_failure(const struct ending *ending);
