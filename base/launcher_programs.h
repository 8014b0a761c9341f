/* Which programs are launchers, container engines or their daemons, and finding a launcher among
 * this process's ancestors. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Where a process has the variables of several and its ancestors cannot be seen, the first wins:
 * an MPI's own launcher usually runs inside a resource manager, and PMIx and PMI serve both. */
enum launcher_kind {
    LAUNCHER_NONE,
    LAUNCHER_OPEN_MPI,
    LAUNCHER_HYDRA, /* MPICH, Intel MPI */
    LAUNCHER_MVAPICH,
    LAUNCHER_FLUX,
    LAUNCHER_JSM, /* IBM's jsrun */
    LAUNCHER_SLURM,
    LAUNCHER_PALS, /* Flux and Slurm imitate it on Cray machines */
    LAUNCHER_PMIX,
    LAUNCHER_PMI,
    LAUNCHER_OTHER, /* a launcher whose name does not tell whose it is */
};

/* By the last part of `path`, which is not resolved. */
enum launcher_kind launcher_kind_of_program(const char *path);

/* Likewise, but the neighbours of a file called mpirun may tell whose it is. */
enum launcher_kind launcher_kind_of_file(const char *path);

/* `flux` is a launcher only with one of these, since applications have that name too. */
bool launcher_is_flux_subcommand(const char *word);

/* The file name that this process was started by. */
const char *launcher_own_program_name(void);

struct launcher_process {
    enum launcher_kind kind;
    int32_t pid, parent;
    uint64_t start_ticks;
    bool asleep;
};

/* False if the process is gone or hidden. */
bool launcher_inspect(int32_t pid, struct launcher_process *process);

/* The nearest one of a known kind. False if there is none, or a PID namespace hides it. */
bool launcher_find_ancestor(struct launcher_process *found);

/* The same, and its child that is this process or an ancestor. */
bool launcher_find_rank(struct launcher_process *daemon, struct launcher_process *rank);

/* Whether `pid` is this process or an ancestor. */
bool launcher_is_above(int32_t pid);
