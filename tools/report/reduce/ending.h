/* How a run ended, and which of its processes were killed. Start with {0}. */
#pragma once

#include "tools/report/read/process.h"

/* The processes that one signal killed. */
struct deaths {
    uint64_t count;
    struct keyset names; /* of the first few */
    int32_t last_rank;
};

struct ending {
    /* Whose status it is. The higher stands for more of the run. */
    enum { OF_NOBODY, OF_RANK, OF_FIRST_PROCESS, OF_RANKS_COMMAND, OF_COMMAND } source;
    int32_t wait_status;
    bool cut_short;        /* a first process was killed */
    bool first_exited;     /* a first process did, if perhaps with an unknown status */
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

/* Whether it has ended, and nothing says that it failed. It may have killed its own workers. */
bool ending_is_good(const struct ending *ending);

/* A new string such as "exit status 139; SIGSEGV killed rank 1", or null if there is no alarm. */
char *ending_alarm(const struct ending *ending);
