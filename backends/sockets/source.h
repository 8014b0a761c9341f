/* Between the reader (backends/sockets/reader.c) and the sources, of which each has a file. A
 * source finds the *probes* whose sum is one event on one socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/descriptors.h"
#include "backends/sockets/reader.h"

struct socket_trouble {
    const char *reason, *remedy;
};

struct socket_sample {
    uint64_t raw;
    uint64_t enabled_ns, running_ns; /* of a perf event; otherwise 0 */
};

struct socket_probe {
    /* Returns null, or what is wrong. */
    const struct socket_trouble *(*read)(const struct socket_probe *probe,
                                         struct socket_sample *sample);
    /* Null unless a descriptor is kept. */
    const struct socket_trouble *(*open)(struct socket_probe *probe);
    void (*close)(struct socket_probe *probe);

    const char *path; /* copied by socket_add_probe(); null for a perf event */
    uint64_t address; /* a register, or what else `read` needs */
    struct event_code code;
    uint32_t cpu;
    enum socket_reader_home owner;
    struct descriptor descriptor;

    bool level;
    uint64_t modulus;       /* where it wraps; 0 if it does not */
    double most_per_second; /* if it wraps */
};

enum socket_cpus { CPUS_OF_PMU, CPUS_ONE, CPUS_ONE_A_CORE, CPUS_ALL };

struct socket_search;

/* One way to measure an event. */
struct socket_way {
    void (*find)(struct socket_search *search, const struct socket_way *way);
    const char *where; /* a PMU without its number, a powercap zone, or a resctrl file */
    struct socket_part {
        const char *terms; /* as between perf's slashes */
        uint32_t weight;
    } parts[4];
    double scale; /* 0 for that of the kernel's alias */
    enum socket_cpus cpus;
    const char *models; /* for cpu_model_is_among(); null for any */
    /* With channels, each part is counted for each, with this event code for the first. */
    uint32_t channels, first_channel;
};

/* `models` holds prefixes of the CPU id, separated by spaces. */
bool cpu_model_is_among(const char *models);

#define AMD_MODELS "AuthenticAMD- HygonGenuine-"

enum { SOCKET_MOST_CPUS = 8192, SOCKET_SCRATCH_SIZE = 32768 };

struct socket_search {
    struct socket_reader *reader;
    const struct socket_list *sockets;
    uint32_t socket;
    const uint8_t *cpu_sockets; /* for each of SOCKET_MOST_CPUS: its socket + 1, or 0 */
    char *scratch;              /* SOCKET_SCRATCH_SIZE bytes */
    /* What the source has found. */
    double scale;
    const struct socket_trouble *trouble; /* spoils the whole sum */
};

void socket_add_probe(struct socket_search *search, const struct socket_probe *probe,
                      uint32_t weight);

static inline bool cpu_is_on_socket(const struct socket_search *search, uint64_t cpu)
{
    return cpu < SOCKET_MOST_CPUS && search->cpu_sockets[cpu] == search->socket + 1;
}

/* No socket draws more, which bounds how soon an energy counter can wrap. */
enum { SOCKET_MOST_WATTS = 1000 };

/* For a file that holds one decimal number. Returns 0, a negative errno, or -EINVAL for other text.
 */
int read_number_file(const char *path, uint64_t *number);

/* For an errno that the source has nothing to say about. */
const struct socket_trouble *socket_trouble_of(int error);

void socket_find_perf(struct socket_search *search, const struct socket_way *way);
void socket_find_powercap(struct socket_search *search, const struct socket_way *way);
void socket_find_msr(struct socket_search *search, const struct socket_way *way);
void socket_find_resctrl(struct socket_search *search, const struct socket_way *way);
void socket_find_coretemp(struct socket_search *search, const struct socket_way *way);

/* ---- counter.c: from a probe's raw samples to a count that only grows. */

struct socket_counter {
    struct socket_probe probe;
    struct socket_sample last;
    uint64_t last_ns; /* 0 before the first sample */
    uint64_t total;   /* or the level */
    uint64_t enabled_ns, running_ns;
    uint32_t gaps;
    const struct socket_trouble *trouble; /* at the last reading */
    bool lost;                            /* for good */

    /* What the poller's total was when ours was 0, and how many gaps it had when we last looked. */
    bool follows;
    uint64_t poller_offset;
    uint32_t poller_gaps;
};

/* A wrapping counter's state, as a poller publishes it. */
struct polled_value {
    uint64_t key, raw, total, ns, gaps;
    uint64_t check; /* of the above, since it may be read while it is written */
};

void socket_counter_read(struct socket_counter *counter, uint64_t now_ns);

struct polled_value socket_counter_polled_value(const struct socket_counter *counter);

/* Passes over a polled that is not this counter's. With `first`, it only aligns the totals. */
void socket_counter_catch_up(struct socket_counter *counter, const struct polled_value *polled,
                             bool first);
