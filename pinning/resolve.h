/* From the text of PERFRT_PIN to one process's list. */
#pragma once

#include "base/launchers/launcher.h"
#include "pinning/topology.h"

struct resolve_context {
    const struct topology *(*topology)(struct problem *problem); /* called only if needed */
    struct rank_place place;
    struct cpuset job;     /* what domain forms index */
    struct cpuset binding; /* differs from `job` if a launcher has bound this rank */
};

bool resolve_is_auto(struct span text);

/* Refuses only what is wrong on every machine. */
bool resolve_check_syntax(struct span text, struct problem *problem);

/* Does not check that plain numbers exist. */
bool resolve(struct span text, const struct resolve_context *context, struct cpu_list *list,
             struct problem *problem);

/* Fails at the first CPU that is not in `usable`. */
bool resolve_check_usable(const struct cpu_list *list, const struct cpuset *usable,
                          struct problem *problem);

/* Adds the domains that exist to a message, if the topology can be had. */
void resolve_explain(const struct resolve_context *context, struct problem *problem);

/* ---- shares.c: dividing a node's CPUs among its ranks. */

/* One of `count` takers. */
struct share {
    uint32_t index, count;
};

/* Among the ranks on this node. Where the launcher does not say, false, with the whole. */
bool share_of_rank(const struct rank_place *place, struct share *share, struct problem *problem);

/* In order, the earlier taking the remainder. With too few entries each gets one, in turn. */
struct cpu_list share_of_list(const struct cpu_list *list, struct share share);

/* The list that `auto` gives: whole cores, along socket, NUMA and cache borders. */
bool share_of_machine(const struct machine *machine, struct share share, struct cpu_list *list,
                      struct problem *problem);

/* A launcher that binds to sockets, say, gives several ranks the same CPUs. This is the rank's
 * place among those with its `binding`. */
struct share share_of_binding(const struct machine *job, const struct cpuset *binding,
                              struct share rank);
