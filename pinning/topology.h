/* A machine as a plain table.
 *
 * hwloc is unloaded once it has filled this in, or it would stand in for the copy that the
 * application or its MPI loads later. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/system/cpuset.h"
#include "base/text/text.h"
#include "pinning/cpu_list.h"
#include "pinning/devices.h"

enum domain_kind {
    DOMAIN_NODE,
    DOMAIN_SOCKET,
    DOMAIN_DIE,
    DOMAIN_CACHE, /* last-level */
    DOMAIN_NUMA,
    DOMAIN_KINDS,              /* of those, which divide the CPUs */
    DOMAIN_GPU = DOMAIN_KINDS, /* several can have the same CPUs */
};

enum { NO_DOMAIN = UINT16_MAX, TOPOLOGY_MAX_CACHES = 16 };

/* All but `number` count from 0 in the table's order. */
struct topology_cpu {
    uint16_t number; /* the OS's */
    uint16_t core;
    uint16_t core_kind;            /* CPUs of no known kind come last */
    uint16_t core_rank;            /* 1 is the fastest kind; 0 if hwloc does not rank it */
    uint16_t domain[DOMAIN_KINDS]; /* only the NUMA node can be NO_DOMAIN */
    uint16_t most_mhz;             /* of its kind; 0 if unknown */
};

struct topology_memory {
    uint32_t number; /* the OS's */
    uint16_t domain; /* NO_DOMAIN if it is no CPU's nearest */
    uint64_t bytes;
};

/* Data caches of one level and size. */
struct topology_cache {
    uint32_t level, count;
    uint64_t bytes;
};

struct topology {
    struct topology_cpu *cpus; /* the online ones in hwloc's order: a core's are adjacent */
    struct topology_memory *memories;
    struct topology_cache caches[TOPOLOGY_MAX_CACHES];
    uint32_t cpu_count, memory_count, cache_count, core_count, core_kinds;
    uint32_t domain_count[DOMAIN_KINDS];
    struct topology_device *gpus, *cards; /* by address; only if `has_devices` */
    uint32_t gpu_count, card_count;
    bool has_devices;
    bool described;        /* by HWLOC_XMLFILE or the like, so not this machine */
    struct cpuset allowed; /* what a described machine permits */
};

/* What the hwloc module exports. It takes the tables from `keep`, and obeys `has_devices`. */
struct topology_module {
    bool (*read)(struct topology *topology, void *(*keep)(size_t size), struct problem *problem);
};

/* Read at the first call, and kept. Null on failure. */
const struct topology *topology_get(struct problem *problem);

/* Looking for devices is slow, so topology_get() does it only after this. */
void topology_want_devices(void);
const struct topology *topology_get_with_devices(struct problem *problem);

/* For a process that may be one of many: after this, topology_get() reads once a host. */
void topology_want_sharing(void);

/* HWLOC_SYNTHETIC or HWLOC_XMLFILE, whichever hwloc would obey; null if neither is set. */
const char *topology_description_variable(void);

/* ---- shared_topology.c */

/* Takes the table that another process has just read, or waits a moment for one that is reading;
 * or else has `read` fill it, for the others too. It obeys `has_devices`. */
bool topology_read_shared(struct topology *topology,
                          bool (*read)(struct topology *topology, struct problem *problem),
                          struct problem *problem);

/* ---- domains.c: the domains, cut down to the CPUs that may be used, and their CPUs' orders. */

/* By enum domain_kind. */
#define DOMAIN_LETTERS "NSDCM"
#define ALL_DOMAIN_LETTERS DOMAIN_LETTERS "G"

struct machine {
    const struct topology *topology;
    struct cpuset allowed;
};

struct domain {
    enum domain_kind kind;
    uint32_t index;
};

#define WHOLE_NODE ((struct domain){DOMAIN_NODE, 0})

enum cpu_order {
    ORDER_COMPACT,     /* a core's CPUs adjacent */
    ORDER_CORES_FIRST, /* each core's first CPU, then the second ones */
    ORDER_FAST_FIRST,  /* likewise, and within each round the faster kind of core first */
};

/* `usable` counts on the real machine only; a described one offers all of its own. */
void machine_init(struct machine *machine, const struct topology *topology,
                  const struct cpuset *usable);

static inline uint32_t domain_count(const struct topology *topology, enum domain_kind kind)
{
    return kind == DOMAIN_GPU ? topology->gpu_count : topology->domain_count[kind];
}

static inline bool domain_has(const struct machine *machine, struct domain domain,
                              const struct topology_cpu *cpu)
{
    const bool is_in =
        domain.kind == DOMAIN_GPU
            ? domain.index < machine->topology->gpu_count &&
                  cpuset_has(&machine->topology->gpus[domain.index].near, cpu->number)
            : cpu->domain[domain.kind] == domain.index;
    return is_in && cpuset_has(&machine->allowed, cpu->number);
}

/* Returns their number. */
uint32_t domain_cpus(const struct machine *machine, struct domain domain, struct cpuset *cpus);

/* Appends the domain's CPUs. */
bool domain_list(const struct machine *machine, struct domain domain, enum cpu_order order,
                 struct cpu_list *list, struct problem *problem);

struct domain_name {
    char text[16];
};

struct domain_name domain_name(struct domain domain);

/* Adds to a message which domains have CPUs that may be used. */
void domains_explain(const struct machine *machine, struct problem *problem);
