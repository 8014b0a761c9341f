/* Between the reader (backends/node.c) and the sources, of which each has a file. A source finds
 * the *probes* whose sum is one event on one socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/descriptors.h"
#include "backends/node.h"

struct node_trouble {
    const char *reason, *remedy;
};

struct node_sample {
    uint64_t raw;
    uint64_t enabled_ns, running_ns; /* of a perf event; otherwise 0 */
};

struct node_probe {
    /* Returns null, or what is wrong. */
    const struct node_trouble *(*read)(const struct node_probe *probe, struct node_sample *sample);
    /* Null unless a descriptor is kept. */
    const struct node_trouble *(*open)(struct node_probe *probe);
    void (*close)(struct node_probe *probe);

    const char *path; /* copied by node_add_probe(); null for a perf event */
    uint64_t address; /* a register, or what else `read` needs */
    struct event_code code;
    uint32_t cpu;
    enum node_owner owner;
    struct descriptor descriptor;

    bool level;
    uint64_t modulus;       /* where it wraps; 0 if it does not */
    double most_per_second; /* if it wraps */
};

enum node_cpus { CPUS_OF_PMU, CPUS_ONE, CPUS_ONE_A_CORE, CPUS_ALL };

struct node_search;

/* One way to measure an event. */
struct node_way {
    void (*find)(struct node_search *search, const struct node_way *way);
    const char *where; /* a PMU without its number, a powercap zone, or a resctrl file */
    struct node_part {
        const char *terms; /* as between perf's slashes */
        uint32_t weight;
    } parts[4];
    double scale; /* 0 for that of the kernel's alias */
    enum node_cpus cpus;
    const char *models; /* for node_cpu_is_among(); null for any */
    /* With channels, each part is counted for each, with this event code for the first. */
    uint32_t channels, first_channel;
};

struct node_event {
    const char *name, *unit, *description;
    const struct node_way *ways; /* the best first; the last has no `find` */
    const struct node_trouble *absent;
};

struct node_sockets {
    uint32_t count;
    uint64_t packages[NODE_MAX_SOCKETS]; /* ascending */
};

void node_sockets_read(struct node_sockets *sockets);

/* Both give -1 for none. */
int32_t node_socket_of_package(const struct node_sockets *sockets, uint64_t package);
int32_t node_socket_of_cpu(const struct node_sockets *sockets, uint32_t cpu);

/* Whether no online CPU of its core, or of its die, has a lower number. A kernel that knows no dies
 * gives false for the latter. */
bool node_cpu_leads_core(uint32_t cpu);
bool node_cpu_leads_die(uint32_t cpu);

/* `models` holds prefixes of the CPU id, separated by spaces. */
bool node_cpu_is_among(const char *models);

#define NODE_AMD_MODELS "AuthenticAMD- HygonGenuine-"

enum { NODE_CPUS = 8192, NODE_SCRATCH_SIZE = 32768 };

struct node_search {
    struct node_reader *reader;
    const struct node_sockets *sockets;
    uint32_t socket;
    const uint8_t *cpu_sockets; /* for each of NODE_CPUS: its socket + 1, or 0 */
    char *scratch;              /* NODE_SCRATCH_SIZE bytes */
    /* What the source has found. */
    double scale;
    const struct node_trouble *trouble; /* spoils the whole sum */
};

void node_add_probe(struct node_search *search, const struct node_probe *probe, uint32_t weight);

static inline bool node_cpu_is_here(const struct node_search *search, uint64_t cpu)
{
    return cpu < NODE_CPUS && search->cpu_sockets[cpu] == search->socket + 1;
}

/* No socket draws more, which bounds how soon an energy counter can wrap. */
enum { NODE_MOST_WATTS = 1000 };

/* For a file that holds one decimal number. Returns 0, a negative errno, or -EINVAL for other text.
 */
int node_read_number(const char *path, uint64_t *number);

/* For an errno that the source has nothing to say about. */
const struct node_trouble *node_trouble_of(int error);

void node_find_perf(struct node_search *search, const struct node_way *way);
void node_find_powercap(struct node_search *search, const struct node_way *way);
void node_find_msr(struct node_search *search, const struct node_way *way);
void node_find_resctrl(struct node_search *search, const struct node_way *way);
void node_find_coretemp(struct node_search *search, const struct node_way *way);

/* perfrt's own names; the list ends with a null name. */
extern const struct node_event node_events[];
const struct node_event *node_event_named(struct span name);
