/* What the pinning settings ask of this process, and of its descendants. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/launchers/launcher.h"
#include "base/system/cpuset.h"
#include "base/text/text.h"
#include "pinning/cpu_list.h"
#include "pinning/threads.h"

/* ---- memory_policy.c: where the calling thread's memory comes from. Threads and children inherit
 * it. */

enum memory_policy { MEMORY_DEFAULT, MEMORY_BIND, MEMORY_INTERLEAVE };

/* Sets a policy over the NUMA nodes of `cpus`, unless the thread has one. */
bool memory_policy_apply(enum memory_policy policy, const struct cpuset *cpus,
                         struct problem *problem);

/* Removes the thread's policy if it is what memory_policy_apply() makes of these. */
void memory_policy_undo(enum memory_policy policy, const struct cpuset *cpus);

/* ---- request.c */

/* When main moves to its slot: at its first worker, at the start, or also at its first marker. */
enum main_moment { MAIN_LATE, MAIN_EARLY, MAIN_AT_MARKER };

struct pin_request {
    struct cpu_list cpus;    /* under a launcher, this rank's share; empty if nothing is pinned */
    struct gpu_list *gpus;   /* its share; null without PERFRT_GPUS, or if an ancestor took it */
    bool wrapper_chose_gpus; /* after an ancestor had taken its share */
    struct skip_mask mask;
    bool is_auto; /* perfrt has chosen the list and its order */
    enum main_moment main_moves;
    enum memory_policy memory;
    /* An ancestor confined this process to the same list, and the affinity has changed since, as
     * by taskset: the application has chosen. */
    bool application_chose;
    struct cpuset inherited; /* the affinity before perfrt first changed it, in an ancestor too */
};

/* Whether the settings ask for pinning. */
bool pin_request_is_made(void);

/* Reads the settings and checks them against this machine. A fault turns off the one feature:
 * after a bad PERFRT_PIN_MAIN, PERFRT_MEM or PERFRT_GPUS it returns false, but `cpus` holds. */
bool pin_request_read(struct pin_request *request, struct problem *problem);

/* For use in front of a launcher: refuses only what is wrong on every machine. */
bool pin_request_check_syntax(struct problem *problem);

/* Puts the resolved list and GPUs into the environment. A descendant with the same settings, host
 * and local rank then loads no topology, and does not index the list by itself again. `confined`
 * says whether the caller has confined itself to the list. */
void pin_request_pass_on(const struct pin_request *request, bool confined);

/* For a process that is left alone: gives back the CPUs that an ancestor's list took from it. */
void pin_request_undo_confinement(void);

/* Applies PERFRT_MEM to the calling thread, unless the user has given it a memory policy. */
bool pin_request_apply_memory(const struct pin_request *request, struct problem *problem);

/* ---- resolution.c: PERFRT_RESOLVED is what a process tells its descendants, as
 * HOST:KEY:CONFINED:INHERITED:LIST. */

struct resolution {
    uint64_t key;
    bool confined; /* the ancestor has confined itself to `cpus` */
    struct cpuset inherited;
    struct cpu_list cpus;
};

/* Stands for all that decides a process's list on one host. */
uint64_t resolution_key(const struct rank_place *place);

/* PERFRT_RESOLVED_GPUS says that this rank has its share of the GPUs, which is not split again. */
bool resolution_has_gpus(const struct rank_place *place);
void resolution_write_gpus(const struct rank_place *place, const struct gpu_list *gpus,
                           bool by_wrapper);

/* False if there is none, or it is damaged or from another host. */
bool resolution_read(struct resolution *resolution);

void resolution_write(const struct resolution *resolution);
