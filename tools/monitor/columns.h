/* A monitor's events and metrics. Everything comes from memory_keep(). */
#pragma once

#include "backends/counters/plan.h"
#include "groups/file.h"

struct metric_column {
    const char *name, *unit;
    const struct bound_group {
        struct group parsed;
        int32_t events[GROUP_MAX_COUNTERS]; /* of each counter; -1 if it is left out */
    } * group;
    const struct group_metric *definition;
};

struct columns {
    struct plan plan;
    uint64_t of_sockets; /* bit n: event n belongs to a socket */
    struct metric_column *metrics;
    uint32_t metric_count;
    const char *left_out;                        /* why a group's counter has no event, or null */
    double sockets, numa_domains, inverse_clock; /* NAN if unknown */
};

/* Fills in plan.list, but opens nothing. */
bool columns_read(struct columns *columns, const char *groups, const char *events,
                  struct problem *problem);

/* Events, then metrics; -1 if there is none of this name. */
int32_t columns_find(const struct columns *columns, struct span name);
