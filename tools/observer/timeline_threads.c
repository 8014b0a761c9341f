/* A thread's rows in its process's timeline. Of the record, only its own blocks are read, and only
 * if it has run. */
#include <string.h>

#include "backends/counters/plan.h"
#include "base/records/multiplexing.h"
#include "tools/lib/memory.h"
#include "tools/observer/timeline.h"

enum { COUNTERS_COME_WITHIN_NS = 100 * NS_PER_MS, WINDOW_SIZE = 16 << 10 };

static bool meet(struct timeline *timeline, const struct thread *thread,
                 struct sampled_thread *sampled)
{
    union {
        struct record_thread block;
        uint64_t words[sizeof(struct record_thread) / sizeof(uint64_t) + RECORD_MAX_COLUMNS];
    } copy;
    const uint32_t columns = timeline->subject->header.columns;
    if (!subject_read(timeline->subject, thread->block, &copy,
                      sizeof copy.block + columns * sizeof(uint64_t)) ||
        (copy.block.flags & (RECORD_THREAD_BASELINE | RECORD_THREAD_FOLDED | RECORD_THREAD_READ)) !=
            RECORD_THREAD_BASELINE)
        return false;
    sampled->index = copy.block.index;
    sampled->last = TASK_UNKNOWN;
    sampled->first_ns = sampled->last.at_ns;
    sampled->columns = give_to(timeline, new_array(columns, sizeof(uint64_t)));
    sampled->sums = give_to(timeline, new_array(timeline->event_count, sizeof(double)));
    for (uint32_t e = 0; e < timeline->event_count; e++) {
        const struct record_event *event = &timeline->events[e];
        if ((uint32_t)event->column < columns && event->running_column == RECORD_NO_COLUMN)
            sampled->columns[event->column] = copy.block.values[event->column];
    }
    return true;
}

static double usage_in(const struct observer_columns *columns, int32_t column,
                       const struct task_reading *reading)
{
    return column == columns->cpu_time       ? reading->cpu_ns
           : column == columns->switches     ? reading->switches
           : column == columns->faults       ? reading->minor_faults + reading->major_faults
           : column == columns->minor_faults ? reading->minor_faults
           : column == columns->major_faults ? reading->major_faults
                                             : NAN;
}

/* False if some perf events could not be read. */
static bool take_counts(const struct timeline *timeline, const struct thread *thread,
                        struct sampled_thread *sampled, struct timeline_count counts[])
{
    const struct subject *subject = timeline->subject;
    const uint32_t columns = subject->header.columns;
    uint64_t now[RECORD_MAX_COLUMNS] = {0}, before[RECORD_MAX_COLUMNS];
    struct record_columns missing = {0};
    bool is_whole = true;
    thread_read_counters(subject, thread, now, &missing);
    memcpy(before, sampled->columns, columns * sizeof *before);
    for (uint32_t e = 0; e < timeline->event_count; e++) {
        const int32_t column = timeline->events[e].column, ran = timeline->events[e].running_column;
        counts[e] = (struct timeline_count){NAN, 1};
        if ((uint32_t)column >= columns)
            continue;
        if (ran == RECORD_NO_COLUMN) {
            counts[e].value = usage_in(&subject->greeting.begun.columns, column, &sampled->last) -
                              (double)before[column];
        } else if ((uint32_t)ran + 1 >= columns || columns_have(&missing, column)) {
            is_whole = false;
        } else {
            const double running = (double)(now[ran] - before[ran]);
            const double missed = (double)(int64_t)(now[ran + 1] - before[ran + 1]);
            const double coverage = multiplexed_coverage(running, running + missed);
            if (coverage > 0)
                sampled->sums[e] += (double)(now[column] - before[column]) / coverage;
            counts[e] =
                (struct timeline_count){sampled->sums[e] * timeline->events[e].scale, coverage};
            sampled->columns[column] = now[column];
            memcpy(&sampled->columns[ran], &now[ran], 2 * sizeof *now);
        }
    }
    return is_whole;
}

static void add_region(struct timeline *timeline, struct sampled_thread *sampled, uint32_t position,
                       const struct record_region *block)
{
    struct sampled_region *region = &sampled->regions[position];
    if (block->calls == region->calls && block->open == region->open)
        return;
    region->calls = block->calls;
    region->open = block->open;
    const struct timeline_region row = {{TIMELINE_REGION, sizeof row, sampled->index},
                                        position,
                                        block->open,
                                        block->calls,
                                        block->ticks};
    sample_file_add(&timeline->file, &row, sizeof row);
}

/* Neighbours are read together. */
static void add_regions(struct timeline *timeline, struct sampled_thread *sampled)
{
    static _Alignas(RECORD_ALIGN) char window[WINDOW_SIZE + RECORD_ALIGN];
    for (uint32_t r = 0, last = 0; r < sampled->region_count; last = r) {
        const record_ref from = sampled->regions[r].block;
        while (last + 1 < sampled->region_count &&
               sampled->regions[last + 1].block - from <= WINDOW_SIZE)
            last++;
        if (!subject_read(timeline->subject, from, window,
                          sampled->regions[last].block - from + RECORD_ALIGN))
            return;
        for (; r <= last; r++)
            add_region(timeline, sampled, r,
                       (const void *)(window + (sampled->regions[r].block - from)));
    }
}

static void add_sample(struct timeline *timeline, const struct thread *thread,
                       struct sampled_thread *sampled, bool has_run)
{
    struct timeline_count counts[TIMELINE_MAX_EVENTS];
    const struct task_reading *reading = &sampled->last;
    const bool is_whole = take_counts(timeline, thread, sampled, counts);
    if (!is_whole && reading->at_ns < sampled->first_ns + COUNTERS_COME_WITHIN_NS)
        return;
    if (!is_whole && !timeline->lacks_counters)
        sample_file_add_problem(&timeline->file,
                                "perf events are not sampled on some threads, which could not open "
                                "them, or not share them with the observer");
    timeline->lacks_counters |= !is_whole;
    if (has_run || !is_whole)
        add_regions(timeline, sampled);
    const struct timeline_sample sample = {
        .row = {TIMELINE_SAMPLE, (uint16_t)(sizeof sample + timeline->event_count * sizeof *counts),
                sampled->index},
        .ns = reading->at_ns - timeline->origin_ns,
        .cpu = reading->cpu,
        .cpu_ns = reading->cpu_ns,
    };
    sample_file_add(&timeline->file, &sample, sizeof sample);
    sample_file_add(&timeline->file, counts, timeline->event_count * sizeof *counts);
}

static void take_bytes(struct timeline *timeline, struct thread *thread, struct task_files *files)
{
    struct task_reading reading;
    if (task_read_bytes(files, &thread->read_bytes, &thread->written_bytes)) {
        timeline->knows_bytes = true;
    } else if (!timeline->knows_bytes && !timeline->lacks_bytes &&
               task_read_stat(files, &reading) && reading.state != 'Z') {
        timeline->lacks_bytes = true;
        sample_file_add_problem(&timeline->file,
                                "bytes are not sampled: that takes the right to trace the process, "
                                "and a kernel that counts them");
    }
}

/* False unless it runs. A folded row has one thread after another. */
static bool follow(struct subject *subject, struct thread *thread, struct task_files *files)
{
    const bool is_running = thread_is_running(subject, thread);
    if (!is_running || files->thread != thread->task)
        task_files_close(files);
    if (is_running && !files->thread)
        *files =
            (struct task_files){subject->process->pid, thread->task, loop_spare_descriptors(), {0}};
    return is_running;
}

/* Reads only the files whose figures may have changed since `last`. False if the thread is gone. */
static bool read_changes(const struct observer_columns *columns, struct task_files *files,
                         const struct task_reading *schedule, struct task_reading *last)
{
    /* It comes to another CPU only by a new turn. Leaving one shows in its CPU time, as does a
     * tick. */
    const bool has_come = schedule->turns != last->turns || schedule->waited_ns != last->waited_ns;
    const bool may_have_left = has_come || schedule->cpu_ns != last->cpu_ns;
    const bool counts_switches = columns->switches != RECORD_NO_COLUMN;
    const bool counts_faults = columns->faults != RECORD_NO_COLUMN ||
                               columns->minor_faults != RECORD_NO_COLUMN ||
                               columns->major_faults != RECORD_NO_COLUMN;
    last->cpu_ns = schedule->cpu_ns;
    last->waited_ns = schedule->waited_ns;
    last->turns = schedule->turns;
    if (may_have_left && counts_switches && !task_read_switches(files, last))
        return false;
    const bool needs_stat = has_come || counts_faults || (may_have_left && !counts_switches);
    return !needs_stat || task_read_stat(files, last);
}

bool thread_sample(struct timeline *timeline, uint32_t position)
{
    struct subject *subject = timeline->subject;
    struct thread *thread = subject->threads[position];
    struct sampled_thread *sampled = ELEMENT(timeline->threads, timeline->thread_count, position);
    struct task_files *files = &sampled->files;
    struct task_reading *last = &sampled->last, schedule;
    if (!follow(subject, thread, files))
        return false;
    /* A folded row has no samples of its own. */
    if (!sampled->first_ns && !meet(timeline, thread, sampled)) {
        take_bytes(timeline, thread, files);
        return true;
    }
    task_read_schedule(files, &schedule);
    /* One that stays on its CPU shows no change between the kernel's ticks. */
    const bool has_run = last->state == 'R' || schedule.cpu_ns != last->cpu_ns ||
                         schedule.waited_ns != last->waited_ns || schedule.turns != last->turns;
    if (has_run && !read_changes(&subject->greeting.begun.columns, files, &schedule, last)) {
        *last = TASK_UNKNOWN;
        return false;
    }
    if (has_run)
        take_bytes(timeline, thread, files);
    last->at_ns = schedule.at_ns;
    add_sample(timeline, thread, sampled, has_run);
    return has_run;
}
