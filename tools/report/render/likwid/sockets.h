/* Socket-wide values in LIKWID's layout: each stands in the first column of its socket. */
#pragma once

#include "backends/node_source.h"
#include "tools/report/reduce/sockets.h"

struct likwid_sockets {
    struct socket_results results;
    struct node_sockets here; /* every host is taken to be like this one */
    struct likwid_holder {
        bool holds;
        int32_t host, socket; /* either may be EVERY */
    } * columns;
    uint32_t column_count;
};

void likwid_sockets_read(struct likwid_sockets *sockets, const struct report *report);
void likwid_sockets_free(struct likwid_sockets *sockets);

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
