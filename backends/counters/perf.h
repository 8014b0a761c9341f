/* perf_event_open() for the calling thread. Failures are negative errnos. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "backends/events/events.h"

/* What reading a group's leader gives, in words. */
enum { GROUP_SIZE, GROUP_ENABLED_NS, GROUP_RUNNING_NS, GROUP_VALUES };

typedef const volatile struct perf_event_mmap_page perf_page;

/* Opens the event on its `pmu`th PMU. With a `leader` of -1 it leads a group that is not enabled
 * yet, since members added later would start late. */
int perf_open(const struct event *event, uint32_t pmu, int leader);
int perf_enable(int leader);

/* Like perf_open(), for a thread of any process. */
int perf_open_on(const struct event *event, uint32_t pmu, int leader, int32_t tid);

struct perf_target {
    int32_t tid, cpu;   /* -1 for any */
    bool later_threads; /* and before Linux 5.13 also later child processes */
};

/* Like perf_open(), for all that runs on a CPU, or for a thread with those that it starts. */
int perf_open_for(const struct event *event, uint32_t pmu, int leader, struct perf_target target);

/* The mapping keeps the event alive without its descriptor. Null on failure. */
perf_page *perf_map(int fd);
void perf_unmap(perf_page *page);

/* A page whose `lock` changes whenever a thread of this process is switched in; null on failure. */
perf_page *perf_map_switch_watch(int32_t tid);

/* Makes the event unavailable, saying what `error` from perf_open() means for it. */
void perf_explain(struct event *event, int error);
