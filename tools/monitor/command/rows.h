/* What is printed after each reading: a row for each place, with a cell for each column. */
#pragma once

#include <stdio.h>

#include "base/text/text.h"
#include "tools/lib/keyset.h"
#include "tools/lib/value.h"
#include "tools/monitor/perfrt-monitor.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* The command line. */
struct arguments {
    const char *groups, *events; /* those of repeated options joined */
    const char *cpus, *sockets, *output;
    uint32_t pid;
    uint64_t duration_ns, interval_ns; /* 0 if not given */
    perfrt_monitor_level_t finest;
    enum format format;
    char **command; /* null if there is none */
};

struct row {
    perfrt_monitor_level_t level;
    int place, number;
    struct value *cells; /* meaningless for a socket's event in a CPU's row, and the like */
};

struct rows {
    const perfrt_monitor_t *monitor;
    const struct arguments *arguments;
    FILE *out;
    uint32_t width; /* of a line there */
    int column_count, event_count;
    struct row *items;
    uint32_t count;
    uint64_t readings;       /* before this one */
    double unix_time;        /* at the end of the interval */
    double elapsed, seconds; /* since the start, and the interval's length */
    struct keyset told;      /* reasons */
};

void rows_start(struct rows *rows, const perfrt_monitor_t *monitor,
                const struct arguments *arguments, FILE *out);

/* Prints the last interval, and on stderr each new reason for a value that was not measured.
 * Returns 0, or the errno of writing. */
int rows_print(struct rows *rows);

bool rows_have_socket_columns(const struct rows *rows);

void rows_free(struct rows *rows);

const char *level_name(perfrt_monitor_level_t level);

void print_table(const struct rows *rows);
void print_csv(const struct rows *rows);
void print_json(const struct rows *rows);
