/* From a probe's raw samples to a count that only grows. */
#pragma once

#include "backends/sockets/source.h"

struct socket_counter {
    struct socket_probe probe;
    struct socket_sample last;
    uint64_t last_ns; /* 0 before the first sample */
    uint64_t total;   /* or the level */
    uint64_t enabled_ns, running_ns;
    uint32_t gaps;
    const struct socket_trouble *trouble; /* at the last reading */
    bool lost;                            /* for good */

    /* What the poller's total was when ours was 0, and how many gaps it had when we last looked. */
    bool follows;
    uint64_t poller_offset;
    uint32_t poller_gaps;
};

/* A wrapping counter's state, as a poller publishes it. */
struct polled_value {
    uint64_t key, raw, total, ns, gaps;
    uint64_t check; /* of the above, since it may be read while it is written */
};

void socket_counter_read(struct socket_counter *counter, uint64_t now_ns);

struct polled_value socket_counter_polled_value(const struct socket_counter *counter);

/* Passes over a polled that is not this counter's. With `first`, it only aligns the totals. */
void socket_counter_catch_up(struct socket_counter *counter, const struct polled_value *polled,
                             bool first);
