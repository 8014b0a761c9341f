/* One thread's counters from its start to its end. backends/counters/meter.h reads them for
 * regions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/descriptors.h"
#include "backends/counters/plan.h"

struct counter_group {
    struct descriptor leader;
    uint32_t slot, bytes; /* where a read of it goes in a snapshot */
    bool was_unread;      /* at some marker */
    const struct counter_set *set;
    struct counter {
        perf_page *page;
        struct descriptor descriptor; /* a member's, kept only if it has no page */
    } * counters;
};

enum counter_loss { LOSS_NONE, LOSS_DESCRIPTOR_LIMIT, LOSS_REFUSED, LOSS_CLOSED, LOSS_KINDS };

struct counters {
    const struct plan *plan;
    int32_t tid;
    struct counter_group *groups;
    uint64_t *start;           /* the snapshot that perf events' totals count from */
    uint64_t own[USAGE_SLOTS]; /* the faults and switches that the runtime caused */
    uint64_t paused_at[USAGE_SLOTS];
    struct record_columns missing;
    enum counter_loss loss; /* why, for perf events */
};

/* Starts counting on the calling thread, which is `tid`. False without memory; other failures go to
 * `missing`. */
bool counters_open(struct counters *counters, const struct plan *plan, int32_t tid);
void counters_close(struct counters *counters);

/* Of the block at `start`, which holds the groups too. */
size_t counters_storage_size(const struct plan *plan);

/* Starts them again after the program has stopped all of the thread's perf events. */
void counters_enable(struct counters *counters);
void counters_disable(struct counters *counters);

/* From now on `sharer` is shown each perf event's descriptor as it is opened, in a private table.
 * `first` is a position among all members of the thread's groups. */
typedef void counters_sharer(const struct counters *counters, uint32_t first,
                             const int *descriptors, uint32_t count);
void counters_share_with(counters_sharer *sharer);

/* Adds what the perf events have counted since counters_open() to `columns`. */
void counters_add(const struct counters *counters, uint64_t *columns,
                  struct record_columns *missing);

/* For switches and faults that were just read. */
void counters_leave_out_own(const struct counters *counters, uint64_t slots[USAGE_SLOTS]);

/* Keeps the calling thread's page faults between the two calls out of every count. */
void counters_pause(struct counters *counters);
void counters_resume(struct counters *counters);

void counters_lose(struct counters *counters, const struct counter_set *set,
                   enum counter_loss loss);
const char *counter_loss_text(enum counter_loss loss);

ALWAYS_INLINE bool counter_group_read(const struct counter_group *group, uint64_t *snapshot)
{
    return descriptor_read(&group->leader, snapshot + group->slot, group->bytes);
}
