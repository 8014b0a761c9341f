/* Reads counters on time until the end: of a duration, a command or the monitored process, or a
 * signal to stop. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct interval_loop {
    int32_t pid;                       /* the monitored process, or 0 */
    uint64_t duration_ns, interval_ns; /* 0 for none */
    char **command;                    /* null for none */
    /* False from either ends the loop. `poll` comes between reads; the last read is at the end. */
    bool (*poll)(void *context);
    bool (*read)(void *context);
    void *context;
};

/* Lets counters have as many descriptors as the hard limit allows. A command gets the limit that
 * there was. */
void interval_loop_raise_file_limit(void);

/* Returns the wait status for child_end_alike(): the command's, else that of the signal, else 0. */
int interval_loop_run(const struct interval_loop *loop);
