/* CPU expressions as LIKWID means them. Every fault ends the program. */
#pragma once

#include <stdint.h>

#include "pinning/topology.h"

/* With the CPUs that this process has inherited. */
const struct machine *cpus_machine(void);

/* In a cpuset, plain lists become indices into it. */
const char *cpus_translate(struct span expression, bool quiet);

/* Drops plain numbers that do not exist. If `quiet`, a domain may be indexed beyond its size. */
struct cpu_list cpus_resolve(const char *expression, bool quiet);

void cpus_print(const struct cpu_list *list, const char *delimiter);
void cpus_print_domains(const char *delimiter);

/* ---- rank_layout.c */

/* The values of the flags; null if not given. */
struct rank_flags {
    const char *ranks, *per_domain, *pin, *threads, *distance;
};

struct rank_layout {
    const char *expression; /* for `perfrt run -c`, with a part for each rank */
    uint32_t ranks;         /* 0 if not given */
    uint32_t per_node;      /* 0 leaves that to the launcher */
    uint32_t threads;       /* of each rank; 0 if they differ */
};

/* A fault ends the program. */
struct rank_layout rank_layout_of(const struct rank_flags *flags);
