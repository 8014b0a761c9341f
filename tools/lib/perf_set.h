/* One set of events as perf groups on a CPU, or on threads of another process. */
#pragma once

#include "backends/counters/plan.h"

/* Start with {.set = ...}. */
struct open_set {
    const struct counter_set *set;
    int *fds; /* group after group */
    uint32_t groups;
    uint32_t groups_a_thread; /* 0 on a CPU */
};

/* These return 0 or a negative errno, and then leave nothing open. */
int set_open_on_cpu(struct open_set *open, const struct event_list *list, uint32_t cpu);
int set_open_on_threads(struct open_set *open, const struct event_list *list, const int32_t tids[],
                        uint32_t count, bool later_threads);

enum { SET_WORDS = GROUP_VALUES + EVENTS_MAX };

/* The sums over its groups, laid out like one group's reading. */
bool set_read(const struct open_set *open, uint64_t sums[SET_WORDS]);

void set_close(struct open_set *open);

/* What the kernel counts for anybody who may use perf events at all. */
extern const struct event least_event;

/* Like perf_open_for(), but closes it again, and then returns 0. */
int perf_try(const struct event *event, uint32_t pmu, int leader, struct perf_target target);
