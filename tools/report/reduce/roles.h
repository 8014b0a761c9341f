/* Whose calls of MPI hold a process up: its leader's, OpenMP's threads', and those of other
 * threads, its helpers, as far as the leader waits for them. */
#pragma once

#include "tools/report/read/mpi_sites.h"

struct roles {
    const struct thread *leader; /* drives the parallel work; null if no thread can */
    double delegated;       /* an estimate of how long it waited for helpers that were in MPI */
    double delegated_share; /* of the helpers' time there */
};

struct roles roles_of(const struct process *process);

bool is_helper(const struct roles *roles, const struct thread *thread);

/* Of a thread's outermost calls, over its whole life. */
struct thread_mpi {
    bool has_calls;
    struct value start_and_end;
    struct value other; /* with the pauses between polls */
};

struct thread_mpi thread_mpi_of(const struct thread *thread);

/* An estimate, or NAN. */
double time_blocked_outside_mpi(const struct process *process, const struct thread *thread);

bool process_calls_mpi(const struct process *process);

/* The site's long calls that ended with a message of its own process, or null. */
const struct site_awaited *site_awaiting_itself(const struct process *process,
                                                const struct call_site *site);
