/* Every event name that this machine knows, for listing and for correcting a mistyped one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/events/pmu.h"
#include "base/text/text.h"

enum event_origin { ORIGIN_GENERIC, ORIGIN_NODE, ORIGIN_SYSFS, ORIGIN_FILES, ORIGIN_LIBPFM };

/* The texts last only for the call. A name may come more than once. */
typedef void catalog_visitor(enum event_origin origin, const char *spelling,
                             const char *description, void *context);

/* Loads the vendor modules. */
void event_catalog_each(catalog_visitor *visit, void *context);

/* Keeps copies of the names that are nearest to `typed`. Start with {.typed = ...}. */
struct suggestions {
    struct span typed;
    struct suggestion {
        char name[96];
        uint32_t distance;
    } best[3];
};

/* The context is a struct suggestions, so that this can be a pmu_visitor. */
void suggestions_offer(const char *name, void *context);
void suggestions_offer_all_events(struct suggestions *suggestions);

/* Appends "; did you mean A, B or C?", if any name was offered. */
void suggestions_tell(const struct suggestions *suggestions, struct problem *problem);

/* ---- generic.c: the events that have the same name on every machine. */

struct generic_event {
    const char *name; /* in its usual letter case; null for a cache event, which has many */
    enum event_source source;
    uint32_t type, config;
    const char *description;
};

bool generic_find(struct span name, struct generic_event *found);

/* The code of a hardware or cache event on one of several kinds of core. */
struct event_code generic_code_on(const struct pmu *pmu, const struct generic_event *generic);

/* The texts last only for the call. */
void generic_each(void (*visit)(const char *name, const char *description, void *context),
                  void *context);
