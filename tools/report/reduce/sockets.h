/* A run's socket-wide values, by host, socket and region name. */
#pragma once

#include "tools/report/read/report.h"
#include "tools/report/reduce/metrics.h"

enum { WHOLE_RUN = 0, EVERY = -1 };

struct socket_event_name {
    const char *name;
    const char *unit; /* null for a plain count */
    uint32_t id;      /* in `names` */
    bool level;
};

struct socket_scope_name {
    const char *region; /* null for the whole run */
    enum region_kind kind;
    double longest; /* of its times on the hosts; 0 if it was read on none */
};

struct socket_cell {
    struct value value;
    uint32_t readers;
};

/* The whole run, or one region name, on one host. */
struct socket_scope {
    struct socket_interval {
        uint64_t first_ns, last_ns;
    } * readers; /* one for each block in the sum */
    uint32_t reader_count;
    uint64_t spans;
    double time;
    struct socket_cell *cells; /* event by event, and within that socket by socket */
    uint32_t cell_count;
    struct totals threads; /* by id in the results' names */
    bool other_ranks;      /* have added threads, whose calls only roughly match the spans */
    const struct process *read_by; /* while that process is being added */
};

struct socket_host {
    const char *name;
    uint32_t sockets; /* 0 if nobody read them */
    double longest_process;
    struct socket_scope *scopes; /* by position in the scope names */
    uint32_t scope_count;
};

struct socket_results {
    struct keyset names; /* of the sockets' and the threads' events */
    struct socket_event_name *events;
    uint32_t event_count; /* 0 if the run has nothing socket-wide */
    struct keyset machines, scope_keys, texts;
    struct socket_host *hosts;
    uint32_t host_count;
    struct socket_scope_name *scopes;
    uint32_t scope_count;
    struct metric_set metrics; /* those that read a socket's event */
};

/* `host` and `socket` may be EVERY. */
struct socket_row {
    const struct socket_results *results;
    uint32_t scope;
    int32_t host, socket;
};

void socket_results_read(struct socket_results *results, const struct report *report);

/* The position of the process's host, or EVERY. */
int32_t socket_host_of(const struct socket_results *results, const struct process *process);

/* The longest time for which the row's sockets were read; NAN if they were not on some host. */
double socket_time(struct socket_row row);
uint64_t socket_spans(struct socket_row row);

/* Columns are the events and then the metrics. */
uint32_t socket_column_count(const struct socket_results *results);
const char *socket_column_name(const struct socket_results *results, uint32_t column);
const char *socket_column_unit(const struct socket_results *results,
                               uint32_t column); /* never null */

/* Partial if some of the row's sockets lack it. A level has no sum over sockets. A metric that also
 * reads threads' counts exists only for all sockets of a host. */
struct value socket_value(struct socket_row row, uint32_t column);

/* For a metric that has no value: the reason of the first of its inputs that has none. */
const char *socket_metric_reason(struct socket_row row, uint32_t column);

/* The scope of a region, or of the whole run for null. Beyond the last if there is none. */
uint32_t socket_scope_of(const struct socket_results *results, const char *region,
                         enum region_kind kind);
