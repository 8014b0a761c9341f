/* Snapshots of the calling thread's counters, for regions.
 *
 * While the thread stays on its CPU, CPU time is elapsed time, no switch happens and the same
 * hardware counters run. A *quick* reading proves that from the perf pages, and takes only the
 * live counters, in user space and as the hardware gives them. Their counts and the other slots
 * follow from the last *full* reading, which asks the kernel. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "backends/counters/counters.h"
#include "backends/counters/pmc.h"
#include "base/system/clock.h"

/* What a region's column held before the latest call was added, in case a signal handler jumps away
 * before that call is counted. */
struct column_undo {
    uint64_t before;
    uint64_t call; /* the caller's name for it */
};

struct meter {
    const volatile uint32_t *watch; /* differs from `seen` once the thread was switched out */
    uint32_t seen;
    bool quick;
    bool may_be_quick;
    bool has_unread;
    bool rereads;         /* a begin, if a switch has come during it */
    uint64_t last_marker; /* ticks; the caller keeps it up to date after a quick reading */
    uint64_t *at_end;     /* room for an end's quick reading */
    uint64_t *sequence;   /* for pmc_read() */
    struct live_counter *live;
    uint64_t ns_per_tick; /* times 2^24 */

    struct counter_group *groups, *groups_end;
    struct counters *counters;
    perf_page *watch_page;
    uint32_t begins_until_watch;
    uint64_t *full;      /* the last full reading */
    uint64_t full_ticks; /* and when it was taken */
    uint64_t *raw;       /* and for a begin's, while it is being completed */
    struct column_undo *undo;
    uint64_t spare_sequence;
    uint64_t usage[USAGE_SLOTS];
    uint64_t cpu_ns, cpu_ticks; /* the CPU clock when last read */
    int64_t away_debt;
};

/* False without memory. With `defers_watch`, readings ask the kernel until the caller has counted
 * `begins_until_watch` down, and started the watch. */
bool meter_open(struct meter *meter, struct counters *counters, bool defers_watch);
void meter_start_watch(struct meter *meter);
void meter_close(struct meter *meter);

/* After counters_enable(): the watch has no descriptor to enable it by. */
void meter_renew_watch(struct meter *meter);

/* Of the block at `full`, which holds the other arrays too. */
size_t meter_storage_size(const struct plan *plan);

/* The kernel's own figures for a full reading at a begin, which the groups follow. */
void meter_read_usage(struct meter *meter, uint64_t *snapshot);

/* The same at an end, after the groups. Returns the reading's timestamp: `ticks`, unless
 * `watched`, the value of *meter->watch at that time, shows a switch. */
uint64_t meter_finish_at_end(struct meter *meter, uint64_t *snapshot, uint64_t ticks,
                             uint32_t watched);

/* Lets quick readings follow a full one, if they can. Every quick snapshot that is still needed
 * must have been completed before this and the two calls above. */
void meter_prepare_quick(struct meter *meter, const uint64_t *snapshot);

/* Makes a complete snapshot of a quick reading that was taken at `ticks`. */
void meter_complete(const struct meter *meter, uint64_t *snapshot, const uint64_t *raw,
                    uint64_t ticks);

ALWAYS_INLINE bool meter_was_switched(const struct meter *meter)
{
    return *meter->watch != meter->seen;
}

/* meter_note_unread() must follow before the counts are used. */
void meter_read_groups(struct meter *meter, uint64_t *snapshot);

/* Inline and without a call, because each instruction between two of these counts towards a
 * region. Returns null, or the first unread group; then meter_read_groups() must take over. */
ALWAYS_INLINE const struct counter_group *meter_try_read_groups(const struct meter *meter,
                                                                uint64_t *snapshot)
{
    const struct counter_group *group = meter->groups, *const end = meter->groups_end;
    for (; group != end; group++)
        if (unlikely(!descriptor_try_read(&group->leader, snapshot + group->slot, group->bytes)))
            return group;
    return NULL;
}

/* Counts the bytes of such readings as perfrt's own, or with a `sign` of -1 takes them back. It is
 * called outside the region: before a begin's readings, and after an end's. */
void meter_count_own_bytes(const struct counter_group *from, const struct counter_group *to,
                           long sign);

/* Marks the counts of groups that could not be read as missing. */
void meter_note_unread(struct meter *meter);

/* A full reading; returns its timestamp. */
uint64_t meter_read_at_begin(struct meter *meter, uint64_t *snapshot);

/* Needs meter->quick and live counters. Take the timestamp first: a switch after it then fails
 * this reading. */
ALWAYS_INLINE bool meter_read_live(const struct meter *meter, uint64_t *raw)
{
    return pmc_read(&meter->live, raw, meter->sequence);
}

ALWAYS_INLINE uint64_t meter_ticks_to_ns(const struct meter *meter, uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * meter->ns_per_tick >> 24);
}

ALWAYS_INLINE void meter_note_undo(struct column_undo *undo, uint64_t before, uint64_t call)
{
    undo->before = before;
    compiler_barrier();
    undo->call = call;
    compiler_barrier();
}

/* From a quick reading to the one in `at_end`, with no full reading between them. */
ALWAYS_INLINE void meter_add_live(const struct meter *meter, uint64_t *columns, uint64_t call,
                                  const uint64_t *from, uint64_t ticks)
{
    const uint64_t *to = meter->at_end;
    const struct live_counter *live = meter->live;
    const uint64_t ns = meter_ticks_to_ns(meter, ticks);
#if defined(__aarch64__) && !defined(__clang_analyzer__)
    /* The loops below, in so few registers that a marker needs no stack frame. */
    __asm__ volatile("1: ldp x11, x12, [%[live], %[column]]\n"
                     "ldp x13, x14, [%[live]], %[size]\n"
                     "ldr x15, [%[columns], x11, lsl 3]\n"
                     "stp x15, %[call], [x14]\n"
                     "ldr x16, [%[to]], 8\n"
                     "ldr x17, [%[from]], 8\n"
                     "sub x16, x16, x17\n"
                     "and x16, x16, x13\n"
                     "add x15, x15, x16\n"
                     "str x15, [%[columns], x11, lsl 3]\n"
                     "cbz x12, 1b\n"
                     "ldr x15, [%[columns], x12, lsl 3]\n"
                     "add x15, x15, %[ns]\n"
                     "str x15, [%[columns], x12, lsl 3]\n"
                     "ldr x13, [%[live]]\n"
                     "cbnz x13, 1b"
                     : [live] "+&r"(live), [from] "+&r"(from), [to] "+&r"(to)
                     : [columns] "r"(columns), [call] "r"(call), [ns] "r"(ns),
                       [size] "i"(sizeof *live), [column] "i"(offsetof(struct live_counter, column))
                     : "x11", "x12", "x13", "x14", "x15", "x16", "x17", "memory");
#else
    do {
        do {
            uint64_t *const column = &columns[live->column];
            meter_note_undo(live->undo, *column, call);
            *column += (*to++ - *from++) & live->mask;
        } while (!live++->running_column);
        columns[live[-1].running_column] += ns;
    } while (live->mask);
#endif
}

/* The same for any two complete snapshots. */
void meter_add(const struct meter *meter, uint64_t *columns, uint64_t call, const uint64_t *from,
               const uint64_t *to);

/* Takes back whatever part of that call these two have added. */
void meter_undo(const struct meter *meter, uint64_t *columns, uint64_t call);
