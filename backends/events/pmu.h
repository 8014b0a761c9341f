/* The PMUs that the kernel describes in /sys/bus/event_source/devices. Names that users type are
 * found in any letter case. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "backends/events/events.h"
#include "base/text/text.h"

enum { PMU_NAME_SIZE = 64, PMU_TERMS_SIZE = 256 };

struct pmu {
    char name[PMU_NAME_SIZE];
    uint32_t type;
    bool core;
};

struct pmu_cores {
    struct pmu pmus[EVENT_MAX_PMUS]; /* those that have a CPU online, by name */
    uint32_t count;
    bool hybrid; /* the kernel has several, so that an event must say which it means */
};

/* An event that the kernel names. */
struct pmu_alias {
    char name[PMU_NAME_SIZE];
    char terms[PMU_TERMS_SIZE]; /* such as "event=0x04,umask=0x03" */
    char unit[32];
    double scale;
    bool gauge; /* a level, of which a difference means nothing */
};

/* Read once. */
const struct pmu_cores *pmu_cores(void);

bool pmu_find(struct span name, struct pmu *pmu);

/* The CPUs on which to open the events of a PMU that belongs to a socket. False for other PMUs. */
bool pmu_read_cpumask(const struct pmu *pmu, char *cpus, size_t size);

bool pmu_find_alias(const struct pmu *pmu, struct span name, struct pmu_alias *alias);

/* An Arm core takes any code, and counts 0 for one that it does not implement. True where the
 * kernel's aliases show that to be so. */
bool pmu_lacks_code(const struct pmu *pmu, uint64_t config);

enum pmu_term_result { TERM_SET, TERM_UNKNOWN, TERM_TOO_LARGE, TERM_UNSUPPORTED };

/* Puts `value` into the bits that format/KEY names, or into all of config, config1 or config2. */
enum pmu_term_result pmu_set_term(const struct pmu *pmu, struct span key, uint64_t value,
                                  struct event_code *code);

typedef void pmu_visitor(const char *name, void *context);

void pmu_each(pmu_visitor *visit, void *context);
void pmu_each_alias(const struct pmu *pmu, pmu_visitor *visit, void *context);
void pmu_each_term(const struct pmu *pmu, pmu_visitor *visit, void *context);

/* Finds the PMU that a spelling means without giving its exact name. */

/* The name without an instance's number. */
struct span pmu_stem(const char *name);

/* Like pmu_find(), but uncore_imc and imc also stand for uncore_imc_0, uncore_imc_1 and so on. */
bool pmu_search_by_name(struct span name, struct pmu *pmu);

/* How many PMUs of threads, the cores' aside, have the alias. `pmu` is the first of those, else a
 * socket's that has it, else its name is empty. */
uint32_t pmu_search_by_alias(struct span alias, struct pmu *pmu);
