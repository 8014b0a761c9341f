/* One set of events as perf groups on a CPU, or on all threads of a process. */
#pragma once

#include "backends/counters/plan.h"
#include "tools/monitor/tally.h"

/* Start with {.set = ...}. */
struct open_set {
    const struct counter_set *set;
    int *fds; /* group after group */
    uint32_t groups;
    uint32_t groups_a_thread; /* 0 on a CPU */
    uint64_t last_enabled_ns;
    struct excuse absence;
};

/* These return 0 or a negative errno, and then leave nothing open. */
int set_open_on_cpu(struct open_set *open, const struct event_list *list, uint32_t cpu);
int set_open_on_threads(struct open_set *open, const struct event_list *list, const int32_t tids[],
                        uint32_t count);

/* Sets the tallies of its members; `tallies` has one for each event of the list. */
void set_read(struct open_set *open, const struct event_list *list, struct tally tallies[]);

void set_close(struct open_set *open);
