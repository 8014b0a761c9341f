#include "tools/report/read/so_far.h"

#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/read/counts.h"
#include "tools/report/read/thread_times.h"

static const char UNFINISHED[] = "a call is unfinished";

static const char *const SEEN_TALLIES[SEEN_PROCESS_COLUMNS] = {
    [SEEN_PEAK_BYTES] = "memory.peak_bytes",
    [SEEN_READ_BYTES] = "io.read_bytes",
    [SEEN_WRITTEN_BYTES] = "io.written_bytes",
};

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static double seconds_between(const struct process *process, uint64_t from, uint64_t to)
{
    return to > from ? ticks_to_seconds(process, to - from) : 0;
}

/* The last moment that the block proves its process to have lived. */
static uint64_t last_moment_in(const struct record_header *header, const struct record_block *block)
{
    const struct record_thread *thread = (const void *)block;
    const struct record_region *region = (const void *)block;
    if (block->type == RECORD_THREAD) {
        const uint32_t flags = RECORD_THREAD_READ | RECORD_THREAD_FOLDED | RECORD_THREAD_FOUND;
        return thread->start_ticks +
               ((thread->flags & flags) == RECORD_THREAD_READ ? thread->ticks : 0);
    }
    if (block->type != RECORD_REGION || header->version == 1 || !region->begun_ticks)
        return 0;
    return region->begun_ticks + (region->calls && !region->open ? region->min_ticks : 0);
}

static void note_seen(struct reach *reach, const struct snapshot *snapshot,
                      const struct record_seen *seen)
{
    if (seen->block.size < sizeof *seen || !(seen->flags & RECORD_SEEN_VALID) ||
        seen->thread >= snapshot->size)
        return;
    const size_t columns = seen->thread ? snapshot->header.columns : SEEN_PROCESS_COLUMNS;
    if (seen->block.size < sizeof *seen + columns * sizeof *seen->values)
        return;
    if (!reach->seen)
        reach->seen =
            scratch_array(reach->process, snapshot->size / RECORD_ALIGN + 1, sizeof(void *));
    reach->seen[seen->thread / RECORD_ALIGN] = seen;
    if (reach->cut)
        reach->end = later(reach->end, seen->at_ticks);
}

struct reach reach_of(struct process *process, const struct snapshot *snapshot)
{
    const struct record_header *header = &snapshot->header;
    struct reach reach = {.process = process, .end = header->end_ticks};
    if (header->state == RECORD_RUNNING || reach.end <= header->start_ticks) {
        reach.end = header->start_ticks;
        reach.cut = process_complete(process) ? "the end of the process was not seen"
                                              : why_not_to_end(process);
    }
    const struct record_block *block = NULL;
    for (uint32_t offset = sizeof *header;
         !process_complete(process) && (block = snapshot_block(snapshot, offset));
         offset += block->size)
        if (block->type == RECORD_SEEN)
            note_seen(&reach, snapshot, (const void *)block);
        else if (reach.cut)
            reach.end = later(reach.end, last_moment_in(header, block));

    process->known_time =
        reach.end > header->start_ticks
            ? value_at_least(seconds_between(process, header->start_ticks, reach.end), reach.cut)
            : value_unavailable((struct excuse){.reason = reach.cut});
    return reach;
}

const char *why_not_to_end(const struct process *process)
{
    return process->state == PROCESS_RUNNING ? "the process is still running"
           : process->state == PROCESS_KILLED
               ? "the process was killed, and nothing read this at its end"
           : process_is_short_commands(process) ? "a short command was killed, as by SIGPIPE"
           : process_complete(process)
               ? "the thread could not be read as the process ended"
               : "the process left by a raw system call, which no hook sees";
}

/* Of a thread that has ended, `seconds` off a CPU were not seen to be waiting or blocking. */
static void leave_undivided(struct thread *thread, double seconds, const char *reason)
{
    static const double NOTABLE_SHARE = 0.05;
    struct value *const parts[] = {&thread->waited, &thread->blocked_time};
    thread->blocked_time.number -= fmin(seconds, thread->blocked_time.number);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (seconds > NOTABLE_SHARE * parts[i]->number)
            *parts[i] = value_at_least(parts[i]->number, reason);
}

/* `cut` is null if the reading is of the thread's end. The thread has no counts yet. */
static void take_split(const struct process *process, const struct record_thread *block,
                       const struct record_seen *seen, const char *cut, struct thread *thread)
{
    struct value *const parts[] = {&thread->user_time, &thread->kernel_time, &thread->waited,
                                   &thread->blocked_time};
    const bool is_known = seen->times.user_ns || seen->times.kernel_ns;
    if (is_known) {
        thread->time = thread->folded || thread->found
                           ? NAN
                           : seconds_between(process, block->start_ticks, seen->at_ticks);
        thread_times_set(thread, process, seen->times,
                         RECORD_THREAD_SPLIT |
                             (seen->flags & RECORD_SEEN_WAITED ? RECORD_THREAD_WAITED : 0));
    }
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (is_known && !isnan(parts[i]->number))
            value_limit(parts[i], (struct value){.partial = cut != NULL,
                                                 .excuse.reason = cut,
                                                 .estimated = seen->flags & RECORD_SEEN_SCALED});
        else if (!parts[i]->excuse.reason)
            *parts[i] = value_unavailable((struct excuse){.reason = why_not_to_end(process)});
    if (!cut)
        leave_undivided(thread, seen->undivided_us / 1e6, why_not_to_end(process));
}

/* Its end was read from a perf event, which also counts the time that a hypervisor takes. */
static void mark_cpu_time(const struct process *process, struct thread *thread)
{
    thread->cpu_time_is_estimated = true;
    for (uint32_t e = 0; e < process->event_count; e++)
        thread->counts[e].estimated |=
            process->events[e].cpu_time && !isnan(thread->counts[e].number);
}

void thread_take_so_far(const struct reach *reach, record_ref ref,
                        const struct record_thread *block, struct thread *thread)
{
    const struct process *process = reach->process;
    const struct record_seen *seen = reach->seen ? reach->seen[ref / RECORD_ALIGN] : NULL;
    const char *const why = why_not_to_end(process);
    /* In a folded row, the end that was seen may be that of an earlier thread. */
    const bool to_end = seen && seen->flags & RECORD_SEEN_TO_END && !(thread->folded && reach->cut);
    /* A thread that could not be measured after all leaves a block that nothing ever ends. */
    const bool lived_on = !process_complete(process) && (seen || !process->header.dropped_threads ||
                                                         block->flags & RECORD_THREAD_BASELINE);
    thread->unread = true;
    if (thread->folded) /* its last thread's start is not in the record */
        thread->known_time = value_at_least(ticks_to_seconds(process, block->ticks), why);
    else if (to_end && !thread->found)
        thread->known_time = value_of(seconds_between(process, block->start_ticks, seen->at_ticks));
    else if (lived_on && reach->end > block->start_ticks)
        thread->known_time =
            value_at_least(seconds_between(process, block->start_ticks, reach->end), why);

    struct record_seen sums = {.flags =
                                   block->flags & RECORD_THREAD_WAITED ? RECORD_SEEN_WAITED : 0};
    if (process_is_short_commands(process))
        sums.times = thread_times_in(process, block);
    take_split(process, block, seen ? seen : &sums, to_end ? NULL : why, thread);
    if (seen)
        counts_take(thread->counts, process, seen->values, &seen->missing,
                    to_end ? &seen->partial : NULL, why);
    else if (thread->folded && !(block->flags & RECORD_THREAD_BASELINE))
        counts_take(thread->counts, process, block->values, &block->missing_in_totals, NULL, why);
    if (seen && seen->flags & RECORD_SEEN_SCALED)
        mark_cpu_time(process, thread);
}

void region_take_so_far(const struct reach *reach, const struct record_thread *thread,
                        const struct record_region *block, struct region *region)
{
    const struct process *process = reach->process;
    const bool has_begin = process->header.version > 1;
    if (has_begin && block->abandoned_ticks) {
        region->open = true;
        region->open_time = ticks_to_seconds(process, block->abandoned_ticks);
    }
    if (!block->open)
        return;
    const bool was_read = thread->flags & RECORD_THREAD_READ;
    if (!has_begin || !block->begun_ticks || (!was_read && process_complete(process))) {
        region->cut = UNFINISHED;
        return;
    }
    const record_ref slot = block->thread / RECORD_ALIGN;
    const struct record_seen *seen = reach->seen ? reach->seen[slot] : NULL;
    const bool is_alone = !(thread->flags & (RECORD_THREAD_FOLDED | RECORD_THREAD_FOUND));
    uint64_t end = reach->end;
    if (is_alone && was_read)
        end = thread->start_ticks + thread->ticks;
    else if (is_alone && seen && seen->flags & RECORD_SEEN_TO_END)
        end = seen->at_ticks;
    else
        region->cut = reach->cut;
    region->open_time += seconds_between(process, block->begun_ticks, end);
}

static bool has_seen_column(const struct reach *reach, int32_t column)
{
    return reach->seen && reach->seen[0] && !(reach->seen[0]->missing.bits[0] >> column & 1);
}

bool reach_replaces_tally(const struct reach *reach, const char *name)
{
    for (int32_t column = 0; column < SEEN_PROCESS_COLUMNS; column++)
        if (has_seen_column(reach, column) && !strcmp(name, SEEN_TALLIES[column]))
            return true;
    return false;
}

/* What the regions below one, or a thread's outermost ones, add up to. */
struct inner {
    double time, self_time; /* the latter of all descendants */
    struct value *counts;   /* of the thread alone; null without any */
    bool has_reset;         /* some descendant */
};

/* `bound` is a part of `value`, which may be unknown. */
static void raise_to(struct value *value, struct value bound, const char *why)
{
    if (isnan(bound.number) || !isnan(value_whole(*value)) || bound.number <= value->number)
        return;
    *value = bound;
    value->partial = true;
    value->excuse = (struct excuse){.reason = why};
}

static void complete_open_region(const struct process *process, struct region *region,
                                 const struct inner *inner)
{
    const bool holds_inner = !region_was_reset(region);
    if (!region->self_cut && (!holds_inner || inner->has_reset))
        region->self_cut = "it, or a region within it, was reset";
    if (region->cut && holds_inner)
        region->open_time = fmax(region->open_time, inner->time - region->time);
    /* Self times divide a thread's time among its regions. */
    const double self = region->time + region->open_time - inner->self_time - region->self_time;
    region->open_self_time = region->self_cut ? 0 : fmax(0, fmin(self, region->open_time));

    region->counts_so_far = scratch_array(process, process->event_count, sizeof *region->counts);
    for (uint32_t e = 0; e < process->event_count; e++) {
        struct value *count = &region->counts_so_far[e];
        *count = region->counts[e];
        value_limit(count, value_at_least(0, UNFINISHED));
        if (holds_inner && inner->counts && !isnan(count->number))
            raise_to(count, inner->counts[e], UNFINISHED);
    }
}

/* Once a call has outlasted the one around it, later ones are not below it in the tree. */
static bool open_calls_overlap(const struct thread *thread)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        uint32_t outer = thread->regions[r].open ? thread->regions[r].parent : NO_PARENT;
        while (outer != NO_PARENT && thread->regions[outer].is_placeholder)
            outer = thread->regions[outer].parent;
        if (outer != NO_PARENT && !thread->regions[outer].open)
            return true;
    }
    return false;
}

static void complete_thread(const struct process *process, struct thread *thread)
{
    const uint32_t events = process->event_count, count = thread->region_count;
    SCOPED struct inner *inner = new_array((size_t)count + 1, sizeof *inner);
    /* An open call's self time is what the regions within leave over, so it takes them all. */
    const char *self_cut = process->header.unsaved_bytes ? "the regions within may be lost"
                           : open_calls_overlap(thread)  ? "unfinished calls overlap"
                                                         : NULL;
    for (uint32_t r = count; r-- > 0;) {
        struct region *region = &thread->regions[r];
        region->self_cut = region->open ? self_cut : NULL;
        if (region->open)
            complete_open_region(process, region, &inner[r]);
        if (region_kind_is_detached(region->kind))
            continue;
        struct inner *outer = &inner[region->parent == NO_PARENT ? count : region->parent];
        outer->time += region->is_placeholder ? inner[r].time : region->time + region->open_time;
        outer->has_reset |= inner[r].has_reset || region_was_reset(region);
        outer->self_time += region->self_time + region->open_self_time + inner[r].self_time;
        const struct value *own = region->kind == REGION_PROCESS_WIDE || region->is_placeholder
                                      ? inner[r].counts
                                      : region_counts(region);
        if (own && !outer->counts)
            outer->counts = give_to(inner, new_array(events, sizeof *outer->counts));
        if (own)
            counts_add(outer->counts, own, events);
    }
    if (!thread->unread || !count)
        return;
    const char *const why = why_not_to_end(process);
    raise_to(&thread->known_time, value_of(inner[count].time), why);
    for (uint32_t e = 0; e < events && inner[count].counts; e++)
        raise_to(&thread->counts[e], inner[count].counts[e], why);
}

static bool has_open_region(const struct thread *thread)
{
    for (uint32_t r = 0; r < thread->region_count; r++)
        if (thread->regions[r].open)
            return true;
    return false;
}

void reach_finish(const struct reach *reach)
{
    struct process *process = reach->process;
    for (int32_t column = 0; column < SEEN_PROCESS_COLUMNS; column++)
        if (has_seen_column(reach, column))
            OWNED_BY(process)
                tallies_put(&process->tallies, SEEN_TALLIES[column], NULL,
                            column == SEEN_PEAK_BYTES,
                            value_at_least((double)reach->seen[0]->values[column],
                                           why_not_to_end(process)));
    for (uint32_t t = 0; t < process->thread_count; t++) {
        struct thread *thread = &process->threads[t];
        if (thread->unread || has_open_region(thread))
            complete_thread(process, thread);
        thread->time = value_whole(thread->known_time);
        if (reach->cut && !thread->folded)
            raise_to(&process->known_time,
                     value_of(fmax(thread->start, 0) + thread->known_time.number), reach->cut);
    }
    process->time = value_whole(process->known_time);
}
