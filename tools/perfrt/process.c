#include "tools/perfrt/process.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "backends/events/catalog.h"
#include "base/records/live.h"
#include "base/settings/log.h"
#include "base/system/clock.h"
#include "base/system/file.h"
#include "tools/lib/memory.h"
#include "tools/lib/record_reader.h"

struct sample_file {
    char path[PATH_MAX];
    FILE *out; /* null if it cannot be written, or another sampler does it */
};

struct sampled_region {
    record_ref block;
    struct timeline_region written;
};

struct sampled_thread {
    record_ref block;
    int32_t task;    /* its id here; 0 until it is found */
    uint32_t misses; /* searches for it that failed */
    bool started;
    double baseline[SOURCE_PERF];
    struct sampled_set *counters;
    struct sampled_region *regions;
    uint32_t region_count;
};

struct sampled_process {
    struct sampled_process *next;
    struct sample_file file;
    int record_file;
    struct snapshot record;
    uint32_t known;     /* how much of the record has been looked through */
    int32_t task;       /* its id here, or 0 */
    uint64_t origin_ns; /* its start, on CLOCK_MONOTONIC */
    struct sampled_events events;
    struct sampled_thread *threads; /* in the record's order */
    uint32_t thread_count;
    bool told_of_counters;
};

/* Creating the file decides which sampler takes a process that several see. Rows may follow at
 * once: room is left for the header. */
static bool sample_file_create(struct sample_file *file)
{
    char *slash = strrchr(file->path, '/');
    *slash = '\0';
    directory_make(file->path, 1);
    *slash = '/';
    file->out = fopen(file->path, "wxe");
    if (file->out)
        fseek(file->out, sizeof(struct timeline_header), SEEK_SET);
    else if (errno != EEXIST)
        log_warn_once("no timeline: cannot write %s: %s; choose another directory with -o",
                      file->path, error_text(errno));
    return file->out;
}

PRINTF(2, 3)
static void sample_file_add_problem(const struct sample_file *file, const char *format, ...)
{
    struct {
        struct timeline_row row;
        char text[512];
    } problem = {.row.type = TIMELINE_PROBLEM};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem.text, sizeof problem.text, format, arguments);
    va_end(arguments);
    problem.row.size = (uint16_t)(sizeof problem.row + strlen(problem.text));
    fwrite(&problem, problem.row.size, 1, file->out);
}

static void sample_file_close(struct sample_file *file)
{
    const bool failed = file->out && ferror(file->out);
    if (file->out && (fclose(file->out) != 0 || failed))
        log_warn_once("the timeline ends early, as %s cannot be written: %s; free some space, or "
                      "choose a longer interval",
                      file->path, error_text(errno));
    file->out = NULL;
}

static void add_event(struct sampled_process *process, const struct record_event *block)
{
    const struct event_list *list = &process->events.plan->list;
    const struct span name = snapshot_text(&process->record, block->name);
    struct sampled_event *event = &process->events.items[process->events.count++];
    *event = (struct sampled_event){SOURCE_NONE, -1, block->column,
                                    block->flags & RECORD_EVENT_USER_ONLY};
    if (block->column < 0 || block->column >= (int32_t)process->record.header.columns)
        return;
    for (uint32_t i = 0; i < list->count; i++)
        if (span_is(name, list->events[i].name)) {
            event->planned = (int32_t)i;
            event->source = list->events[i].source;
        }
    struct generic_event generic;
    if (event->planned < 0 && generic_find(name, &generic) && generic.source != SOURCE_PERF)
        event->source = generic.source;
    if (event->source == SOURCE_NONE && process->file.out)
        sample_file_add_problem(&process->file, "%.*s is not sampled: %s", SPAN_ARGS(name),
                                event->planned < 0
                                    ? "it is not among the events given to `perfrt run`"
                                    : list->events[event->planned].reason);
}

static void add_region(struct sampled_process *process, const struct record_region *block)
{
    for (uint32_t t = process->thread_count; t--;) {
        struct sampled_thread *thread = &process->threads[t];
        if (thread->block != block->thread)
            continue;
        APPEND(thread->regions, thread->region_count)->block = process->known;
        return;
    }
}

/* Blocks are only ever appended. */
static void note_new_blocks(struct sampled_process *process)
{
    for (const struct record_block *block;
         (block = snapshot_block(&process->record, process->known));
         process->known += block->size) {
        if (block->type == RECORD_EVENT && process->events.count < TIMELINE_MAX_EVENTS &&
            !process->thread_count)
            add_event(process, (const void *)block);
        else if (block->type == RECORD_REGION)
            add_region(process, (const void *)block);
        else if (block->type == RECORD_THREAD)
            APPEND(process->threads, process->thread_count)->block = process->known;
    }
}

/* False once the process has ended, or if what is known of its record no longer holds. */
static bool read_again(struct sampled_process *process)
{
    const uint32_t columns = process->record.header.columns;
    struct problem problem;
    return snapshot_take(&process->record, process->record_file, UINT32_MAX, &problem) ==
               SNAPSHOT_OK &&
           process->record.live && process->record.size >= process->known &&
           process->record.header.columns == columns;
}

static double usage_of(const struct task_reading *reading, enum event_source source)
{
    switch (source) {
    case SOURCE_CPU_CLOCK:
        return reading->cpu_ns;
    case SOURCE_SWITCHES:
        return reading->switches;
    case SOURCE_FAULTS:
        return reading->minor_faults + reading->major_faults;
    case SOURCE_MINOR_FAULTS:
        return reading->minor_faults;
    case SOURCE_MAJOR_FAULTS:
        return reading->major_faults;
    default:
        return NAN;
    }
}

static void write_sample(const struct sampled_process *process, const struct sampled_thread *thread,
                         enum timeline_row_type type, const struct task_reading *reading)
{
    const struct sampled_events *events = &process->events;
    const struct record_thread *block = (const void *)(process->record.bytes + thread->block);
    struct timeline_count counts[TIMELINE_MAX_EVENTS];
    for (uint32_t e = 0; e < events->count; e++) {
        const enum event_source source = events->items[e].source;
        counts[e] = (struct timeline_count){NAN, 1};
        if (source != SOURCE_PERF)
            counts[e].value = usage_of(reading, source) - thread->baseline[source];
    }
    sampled_counters_read(thread->counters, events, counts);
    const struct timeline_sample sample = {
        .row = {(uint16_t)type, (uint16_t)(sizeof sample + events->count * sizeof *counts),
                block->index},
        .ns = reading->at_ns - process->origin_ns,
        .cpu = reading->cpu,
        .cpu_ns = reading->cpu_ns,
    };
    fwrite(&sample, sizeof sample, 1, process->file.out);
    fwrite(counts, sizeof *counts, events->count, process->file.out);
}

static void write_regions(const struct sampled_process *process, struct sampled_thread *thread,
                          uint32_t index)
{
    for (uint32_t r = 0; r < thread->region_count; r++) {
        struct sampled_region *region = &thread->regions[r];
        const struct record_region *block = (const void *)(process->record.bytes + region->block);
        if (block->calls == region->written.calls && block->open == region->written.open)
            continue;
        region->written = (struct timeline_region){{TIMELINE_REGION, sizeof region->written, index},
                                                   r,
                                                   block->open,
                                                   block->calls,
                                                   block->ticks};
        fwrite(&region->written, sizeof region->written, 1, process->file.out);
    }
}

static void find_thread(struct sampled_process *process, struct sampled_thread *thread,
                        const struct record_thread *block)
{
    /* After one miss it may just have ended. */
    enum { MOST_MISSES = 2 };
    if (!process->task || thread->misses == MOST_MISSES)
        return;
    thread->task = task_find_thread(process->task, block->tid, block->tid);
    if (!thread->task) {
        if (++thread->misses == MOST_MISSES)
            sample_file_add_problem(
                &process->file, "thread %u was not found: " TASK_NOT_FOUND_REASON, block->index);
        return;
    }
    int error = 0;
    thread->counters = sampled_counters_open(&process->events, thread->task, &error);
    if (!error || error == -ESRCH || process->told_of_counters)
        return;
    process->told_of_counters = true;
    sample_file_add_problem(
        &process->file, "perf events are not sampled on some threads: %s; %s", error_text(error),
        error == -EACCES || error == -EPERM
            ? "perfrt run must be allowed to trace the process, as its user or as root"
            : "count fewer events, or raise `ulimit -Hn`");
}

static void stop_counting(const struct sampled_process *process, struct sampled_thread *thread)
{
    if (!thread->counters)
        return;
    write_sample(process, thread, TIMELINE_FINAL, &TASK_UNKNOWN);
    sampled_counters_close(thread->counters, &process->events);
    thread->counters = NULL;
}

static void sample_thread(struct sampled_process *process, struct sampled_thread *thread)
{
    const struct record_thread *block = (const void *)(process->record.bytes + thread->block);
    if (block->flags & (RECORD_THREAD_READ | RECORD_THREAD_FOLDED)) {
        stop_counting(process, thread);
        return;
    }
    if (!thread->started && !(block->flags & RECORD_THREAD_BASELINE))
        return;
    for (uint32_t e = 0; !thread->started && e < process->events.count; e++) {
        const struct sampled_event *event = &process->events.items[e];
        if (event->source != SOURCE_NONE && event->source != SOURCE_PERF)
            thread->baseline[event->source] = (double)block->values[event->column];
    }
    thread->started = true;
    if (!thread->task)
        find_thread(process, thread, block);

    struct task_reading reading;
    const bool given_up = !process->task || (!thread->task && thread->misses > 1);
    if (!task_read(process->task, thread->task, &reading) && !given_up)
        return;
    write_regions(process, thread, block->index);
    write_sample(process, thread, TIMELINE_SAMPLE, &reading);
}

static void close_output(struct sampled_process *process)
{
    for (uint32_t t = 0; t < process->thread_count; t++)
        stop_counting(process, &process->threads[t]);
    sample_file_close(&process->file);
}

static void drop_first(struct sampled_process **list)
{
    struct sampled_process *process = *list;
    *list = process->next;
    close_output(process);
    close(process->record_file);
    release(process->record.bytes);
    for (uint32_t t = 0; t < process->thread_count; t++)
        release(process->threads[t].regions);
    release(process->threads);
    release(process);
}

static void open_output(struct sampled_process *process, const struct record_header *record)
{
    if (!sample_file_create(&process->file))
        return;
    struct timeline_header header = {.version = TIMELINE_VERSION,
                                     .start_unix_ns = record->start_unix_ns};
    memcpy(header.magic, TIMELINE_MAGIC, sizeof header.magic);
    /* The events' problems are rows, and the header in front of them needs the events. */
    note_new_blocks(process);
    header.events = process->events.count;
    for (uint32_t e = 0; e < header.events; e++)
        header.late_events |= (uint64_t)(process->events.items[e].source == SOURCE_PERF) << e;
    rewind(process->file.out);
    fwrite(&header, sizeof header, 1, process->file.out);
    fseek(process->file.out, 0, SEEK_END);
}

void sampled_process_add(struct sampled_process **list, const struct live_record *record,
                         int32_t rank, const struct plan *plan)
{
    char path[PATH_MAX] = "";
    const int stem = (int)(strlen(record->destination) - strlen(RECORD_SUFFIX));
    if (!text_append(path, sizeof path, "%.*s" TIMELINE_SUFFIX, stem, record->destination))
        return;
    for (const struct sampled_process *known = *list; known; known = known->next)
        if (!strcmp(known->file.path, path))
            return;
    struct snapshot start = {0};
    struct problem problem;
    const bool sound = snapshot_take(&start, record->fd, 0, &problem) == SNAPSHOT_OK;
    const struct record_header header = start.header;
    release(start.bytes);
    if (!sound || header.state != RECORD_RUNNING || (rank >= 0 && header.rank != rank))
        return;

    struct sampled_process *process = new_array(1, sizeof *process);
    *process = (struct sampled_process){
        .next = *list,
        .record_file = fcntl(record->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1),
        .task = task_find_process(record, header.pid),
        .origin_ns = clock_ns(CLOCK_MONOTONIC) - (clock_ns(CLOCK_REALTIME) - header.start_unix_ns),
        .known = sizeof header,
        .record.header = header,
        .events.plan = plan,
    };
    memcpy(process->file.path, path, sizeof path);
    *list = process;
    if (!read_again(process)) {
        drop_first(list);
        return;
    }
    open_output(process, &header);
    if (process->file.out && !process->task)
        sample_file_add_problem(
            &process->file,
            "only regions are sampled, as the process was not found: " TASK_NOT_FOUND_REASON);
}

void sampled_processes_sample(struct sampled_process **list, bool flush)
{
    while (*list) {
        struct sampled_process *process = *list;
        if (process->file.out ? !read_again(process) : !live_record_is_held(process->record_file)) {
            drop_first(list);
            continue;
        }
        list = &process->next;
        if (!process->file.out)
            continue;
        note_new_blocks(process);
        for (uint32_t t = 0; t < process->thread_count; t++)
            sample_thread(process, &process->threads[t]);
        if (flush)
            fflush(process->file.out);
        if (ferror(process->file.out))
            close_output(process);
    }
}

void sampled_processes_close(struct sampled_process **list)
{
    while (*list)
        drop_first(list);
}
