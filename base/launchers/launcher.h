/* MPI launchers and container engines: which processes are theirs, and what they tell a rank. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/system/cpuset.h"

/* ---- programs.c: telling such programs, and finding a launcher among the ancestors. */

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

/* Tells the programs that a launcher runs for itself, such as a script's grep, from the job's. */

/* Called in a launcher, with its file, and whether that is a script. */
void launcher_mark_descendants(const char *path, bool is_script);

/* Otherwise takes the mark away, so that a rank's descendants need not ask. */
bool launcher_started_this_for_itself(void);

/* The other ranks on this host, found as the children of the launcher's daemon. */
struct neighbours {
    int32_t count;   /* with this rank; 0 if the daemon cannot be seen */
    int32_t earlier; /* those that started before this one */
    bool starting;   /* the daemon is at work, or a child is still a copy of it */
    bool cpus_taken; /* one of those is confined to some of the CPUs that were asked about */
};

/* `cpus` may be null. */
struct neighbours launcher_find_neighbours(const struct cpuset *cpus);

/* Their count, once the daemon has started them all. That is when it sleeps and no child is on its
 * way to exec, if it starts them one after the other as Flux's shell does. */
int32_t launcher_count_neighbours(void);

/* ---- launcher.c: what a launcher tells a rank through its environment. */

/* Each is -1 where the launcher does not say, and all are outside a launcher. */
struct rank_place {
    int32_t rank, ranks;
    int32_t local_rank, local_ranks; /* on this host */
};

/* The one that started this process or an ancestor; the innermost of several. */
enum launcher_kind launcher_of_rank(void);

void launcher_read_place(struct rank_place *place);

/* The variables from which that is read, set or not. A name may come twice. */
void launcher_each_rank_variable(void (*visit)(const char *name, void *context), void *context);

/* Fills in the number of ranks on this host where the launcher keeps it back. It may wait for them
 * to start, so it is only for dividing CPUs. */
void launcher_count_local_ranks(struct rank_place *place);

/* Whether MPI_Comm_spawn started this rank. */
bool launcher_spawned_this(void);

/* Open MPI binds spawned ranks even with its binding off, to cores that it then takes for free. */
bool launcher_bound_this_unasked(void);

/* How many ranks the job had on this host before that spawn. */
int32_t launcher_earlier_ranks(const struct rank_place *place);

/* Text that all ranks of one job step share, and no other has. False outside a launcher. */
bool launcher_job_id(char *buffer, size_t size);

/* The job's CPUs on this host, whatever this rank was bound to. */
void launcher_job_cpus(struct cpuset *cpus);

/* Whether this process is a launcher, one of its daemons, or a program that it runs for itself. A
 * launcher leaves a mark in the environment for those. */
bool launcher_is_this_process(void);
