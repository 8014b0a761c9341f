/* What a perfrt_monitor_t is. */
#pragma once

#include "tools/monitor/columns.h"
#include "tools/monitor/perfrt-monitor.h"
#include "tools/monitor/pool.h"
#include "tools/monitor/sources.h"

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
