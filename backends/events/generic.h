/* The events that have the same name on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/events/pmu.h"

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
void generic_each(void (*visit)(const struct generic_event *event, void *context), void *context);
