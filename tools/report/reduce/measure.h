/* A figure that the user names, to sort or compare by: a time, the calls, an event or a metric. */
#pragma once

#include "tools/report/reduce/overview.h"

struct measure {
    enum { MEASURE_TIME, MEASURE_SELF, MEASURE_CALLS, MEASURE_EVENT, MEASURE_METRIC } kind;
    uint32_t index; /* among the overview's events or metrics */
    const char *name, *unit;
    enum quantity_kind quantity;
    bool socket_wide; /* then `index` is its column; regions have it by name, not by call path */
};

/* Numbers the run's measures of threads, or of sockets, from 0; false after the last. */
bool measure_at(struct measure *measure, const struct overview *overview, bool socket_wide,
                uint32_t number);

/* Ignores letter case, and a metric's unit may follow in brackets. */
bool measure_find(struct measure *measure, const struct overview *overview, bool socket_wide,
                  const char *name);

/* A new string that lists the run's measures. */
char *measure_names(const struct overview *overview, bool with_sockets);

/* For a path, or with null for the whole run. Unknown unless every part was measured and no counter
 * may have wrapped. Then its excuse may say why. A path's time is call_path_elapsed(). */
struct value measure_of(const struct measure *measure, const struct overview *overview,
                        const struct call_path *path);

/* Whether more is better. */
bool measure_is_rate(const struct measure *measure);
