/* Which GPUs a process can see, and which it gets with PERFRT_GPUS; see perfrt-pinning(7). */
#pragma once

#include "pinning/resolve.h"

/* ---- gpu_drivers.c: the GPUs as the vendors' libraries count them. */

struct gpu_entry {
    const struct topology_device *device; /* null for integrated graphics, which take a number */
    uint32_t number;                      /* in its domain's name, such as G2 */
    uint32_t index;                       /* the driver's */
    bool by_uuid;                         /* that is how the job has named it */
    char uuid[GPU_UUID_SIZE];             /* empty if unknown */
};

struct gpu_list {
    uint16_t vendor;
    uint32_t count;
    struct gpu_entry items[MOST_GPUS];
};

/* Those of `vendor` that this process may open, in the driver's order. False if they have parts
 * that take numbers of their own. */
bool gpus_of_driver(const struct topology *topology, uint16_t vendor, struct gpu_list *list,
                    struct problem *problem);

/* Fills in only the GPUs, from the drivers' few files: hwloc would visit every PCI device. */
void gpus_find_quickly(struct topology *topology);

/* ---- gpu_variables.c: CUDA_VISIBLE_DEVICES and its like. */

/* Keeps what a variable's value names, in its order. False if that cannot be known. */
bool gpu_list_filter(struct gpu_list *list, struct span value, struct problem *problem);

/* What the drivers and the variables leave: at least one, and all of one vendor. */
bool gpus_visible(const struct topology *topology, struct gpu_list *list, struct problem *problem);

/* Calls `set` for each variable that makes a program see just these. UUIDs, where they are known,
 * also hold in a container that has other devices. */
void gpus_export(const struct gpu_list *list, bool prefer_uuids,
                 void (*set)(const char *name, const char *value, void *context), void *context);

/* As a program starts, after gpus_export(). False if no variable is set. */
bool gpus_keep_variables(void);

/* A RECORD_TEXT_GPUS for those variables; null if their meaning is unknown. */
const char *gpus_describe(void);

/* ---- gpu_shares.c: dividing a node's GPUs among its ranks. */

/* Whose the visible GPUs are. */
enum gpu_owner {
    GPUS_OF_JOB,
    GPUS_OF_RANK, /* others may have the same */
    GPUS_OF_RANK_ALONE,
};

struct gpu_ownership {
    enum gpu_owner owner;
    /* With GPUS_OF_RANK_ALONE, the exceptions that are known: ranks with just the same GPUs. */
    struct share among;  /* those that have yet to take CPUs, with this one */
    struct cpuset taken; /* by the others */
};

/* As resolve(). `gpus` holds the visible ones, and is cut down to this rank's unless they are its
 * own already. If `text` is at fault, that is done all the same, and `cpus` stays empty. */
bool resolve_near_gpus(struct span text, const struct resolve_context *context,
                       const struct gpu_ownership *ownership, struct gpu_list *gpus,
                       struct cpu_list *cpus, struct problem *problem);

/* ---- gpu_wrappers.c: a rank's share in the environment, and scripts that choose another. */

/* Notes in PERFRT_RESOLVED_GPUS that the rank of this `key` has these, and with `exports` sets the
 * vendor's variables. */
void gpu_share_pass_on(uint64_t key, int32_t local_rank, const struct gpu_list *gpus, bool exports);
bool gpu_share_was_taken(uint64_t key);

/* Whether the GPUs were chosen anew since then. If so, the variables that were not get their
 * earlier values back, since one counts among what another has left. */
bool gpu_share_yield_to_wrapper(void);

/* Improves on `ownership` if the variables are not the launcher's, and the other ranks can be seen.
 * Waits at most two seconds for their wrappers. */
void gpu_ownership_ask_ranks(const struct gpu_list *gpus, uint32_t ranks,
                             struct gpu_ownership *ownership);
