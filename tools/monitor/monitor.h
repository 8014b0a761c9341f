/* What a perfrt_monitor_t is made of. */
#pragma once

#include "backends/counters/plan.h"
#include "groups/file.h"
#include "tools/monitor/perfrt-monitor.h"
#include "tools/monitor/sources.h"

/* ---- pool.c: in this library, base/system/memory.h is served by malloc, and what is "kept" lasts
 * as long as a pool. The parsers can then be used for every monitor without the process growing. */

struct pool {
    struct pool_block *newest;
};

/* Where the calling thread's memory_keep() goes from now on. Null is for the life of the process,
 * and must be chosen around code that keeps memory in a static variable. Returns the last choice.
 */
struct pool *pool_choose(struct pool *pool);

void pool_free(struct pool *pool);

/* ---- columns.c: a monitor's events and metrics. Everything comes from memory_keep(). */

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

/* ---- monitor.c */

struct reading {
    uint64_t at_ns;
    struct tally *of_units, *of_sockets; /* one for each event, place after place */
};

struct perfrt_monitor {
    struct pool pool;
    struct places places;
    struct columns columns;
    struct sources sources;
    struct socket_reader *sockets; /* null without socket-wide events */
    struct reading first, previous, last;
};

/* Sets the calling thread's message, and returns -error. */
PRINTF(2, 3) int monitor_fail(int error, const char *format, ...);
