/* MPI launchers: what they tell a rank through its environment, and which processes are theirs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/launchers/programs.h"
#include "base/system/cpuset.h"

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
