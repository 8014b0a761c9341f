/* What the files behind LIKWID's layout share. */
#pragma once

#include <stdio.h>

#include "backends/sockets/source.h"
#include "tools/report/reduce/lives.h"
#include "tools/report/reduce/sockets.h"
#include "tools/report/render/likwid/likwid.h"

/* Each socket-wide value stands in the first column of its socket. */
struct likwid_sockets {
    struct socket_results results;
    struct socket_list here; /* every host is taken to be like this one */
    struct likwid_holder {
        bool holds;
        int32_t host, socket; /* either may be EVERY */
    } * columns;
    uint32_t column_count;
};

/* For each column in turn. `host` may be EVERY. */
void likwid_sockets_add_column(struct likwid_sockets *sockets, int32_t host,
                               const struct cpuset *cpus);

/* Columns of the socket-wide results, or -1 for what threads count. */
int32_t likwid_socket_count(const struct likwid_sockets *sockets, const char *event);
int32_t likwid_socket_metric(const struct likwid_sockets *sockets,
                             const struct recorded_group *group,
                             const struct group_metric *definition);

/* For a column that holds a socket, and a region or null. `notes` gets what is amiss with it. */
double likwid_socket_figure(const struct likwid_sockets *sockets, uint32_t which,
                            const char *region, uint32_t column, struct keyset *notes);

/* What the threads of one column did. */
struct likwid_sum {
    struct totals counts; /* no part if none of them took part */
    double time;
    uint64_t calls;
};

/* By column; those beyond `count` are empty. */
struct likwid_row {
    struct likwid_sum *sums;
    uint32_t count;
};

/* A run's counts, summed by hardware thread. Start with its `layout`. */
struct likwid_run {
    const struct likwid_layout *layout;
    const struct likwid_given *given; /* null if the values come from records */
    struct keyset columns, events, region_names, group_names, notes;
    struct likwid_sockets sockets;
    struct likwid_row whole;
    struct likwid_row *regions; /* by the number of their name */
    struct metric_set *groups;  /* likewise; a set each, so that none hides another's metric */
    uint32_t region_count, group_count, processes;
    bool lacks_ranks;
    struct time_span span;
    double gigahertz; /* NAN if the nominal clock is unknown */
};

void likwid_run_read(struct likwid_run *run, const struct report *report);
/* Makes only the columns and groups of run->given. */
void likwid_run_outline(struct likwid_run *run);

/* The column of a thread, or -1 if it has none. */
int32_t likwid_column_of(struct likwid_run *run, const struct process *process,
                         const struct thread *thread);

/* Adds counts of the process's events to a column's sum, and returns that. */
struct likwid_sum *likwid_row_add(struct likwid_run *run, struct likwid_row *row, uint32_t column,
                                  const struct process *process, const struct value counts[]);

/* Null if no thread of the column took part. */
const struct likwid_sum *likwid_sum_at(const struct likwid_row *row, uint32_t column);

/* These give NAN for a null sum, and if any of its threads lacks a value. */
double likwid_count(const struct metric_set *group, uint32_t counter, const struct likwid_sum *sum);
double likwid_metric(const struct metric_set *group, uint32_t metric, const struct likwid_sum *sum);

/* A new string: the metric's name with its unit. */
char *likwid_metric_name(const struct group *group, const struct group_metric *definition);

/* Says on stderr what is missing or estimated. */
void likwid_run_explain(const struct likwid_run *run);

/* One table as LIKWID prints it: in a frame, or as CSV. Start with its `columns`. */
struct likwid_sheet {
    uint32_t columns;
    struct likwid_cell {
        char *text;
        bool number;
    } * cells; /* row by row; the first is the heading */
    uint32_t count;
};

/* These add the next cell. Any bytes are safe. */
PRINTF(2, 3) void likwid_sheet_text(struct likwid_sheet *sheet, const char *format, ...);
void likwid_sheet_number(struct likwid_sheet *sheet, double value);

/* CSV rows are padded to `width` fields. */
void likwid_sheet_frame(struct likwid_sheet *sheet, FILE *out);
void likwid_sheet_csv(struct likwid_sheet *sheet, FILE *out, uint32_t width);

/* A new string; "-" for NAN. */
char *likwid_number(double value);

/* Bare, unless it would fall apart or a spreadsheet would compute it. */
void likwid_csv_field(FILE *out, const char *escaped);
