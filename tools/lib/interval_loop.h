/* Reads a monitor on time until the end: of a duration, a command or the monitored process, or a
 * signal to stop. */
#pragma once

#include <stdbool.h>

#include "tools/monitor/perfrt-monitor.h"

struct watch {
    perfrt_monitor_t *monitor;
    int32_t pid;                       /* the monitored process, or 0 */
    uint64_t duration_ns, interval_ns; /* 0 for none */
    char **command;                    /* null for none */
    /* After each read, of which the last is at the end. False stops the reading. */
    bool (*show)(void *context);
    void *context;
};

/* Lets a monitor have as many descriptors as the hard limit allows. A command gets the limit that
 * there was. */
void watch_raise_file_limit(void);

/* Returns the wait status for child_end_alike(): the command's, else that of the signal, else 0. */
int watch_run(const struct watch *watch);
