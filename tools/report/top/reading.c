#include <stdlib.h>
#include <string.h>

#include "base/system/clock.h"
#include "tools/lib/memory.h"
#include "tools/report/top/top.h"

struct look {
    struct top_reading now;
    const struct top_reading *previous;
};

int64_t top_earlier_thread(const struct top_process *process, const struct thread *thread)
{
    const struct process *earlier = process->earlier ? process->earlier->process : NULL;
    for (uint32_t t = 0; earlier && thread->folded && t < earlier->thread_count; t++) {
        const struct thread *other = &earlier->threads[t];
        if (other->folded &&
            !strcmp(other->origin ? other->origin : "", thread->origin ? thread->origin : ""))
            return t;
    }
    return earlier && !thread->folded ? process_find_thread(earlier, thread->id.index) : -1;
}

static void read_threads(struct top_process *shown)
{
    const struct process *process = shown->process;
    shown->threads = new_array(process->thread_count, sizeof *shown->threads);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        struct top_thread *live = &shown->threads[t];
        live->running = isnan(thread->time);
        const int64_t earlier = top_earlier_thread(shown, thread);
        if (live->running && !thread->folded && earlier >= 0)
            live->task = shown->earlier->threads[earlier].task;
        if (live->running && !thread->folded && !live->task && shown->task)
            live->task = task_find_thread(shown->task, thread->tid, thread->tid);
        task_read(shown->task, live->task, &live->reading);
    }
}

static void read_record(const struct live_record *record, void *context)
{
    struct look *look = context;
    struct problem problem;
    const uint64_t at_ns = clock_ns(CLOCK_MONOTONIC);
    struct process *process = process_read(record->path, &problem);
    look->now.unreadable += *problem.text != 0;
    if (!process || process->state != PROCESS_RUNNING) {
        release(process);
        return;
    }
    struct top_process *shown = APPEND(look->now.processes, look->now.count);
    *shown = (struct top_process){new_string("%s", record->path),
                                  new_string("%s", record->destination), process, .at_ns = at_ns};
    for (uint32_t i = 0; i < look->previous->count; i++)
        if (!strcmp(look->previous->processes[i].path, record->path))
            shown->earlier = &look->previous->processes[i];
    shown->task =
        shown->earlier ? shown->earlier->task : task_find_process(record, process->header.pid);
    read_threads(shown);
}

static int compare_processes(const void *left, const void *right)
{
    const struct record_header *a = &((const struct top_process *)left)->process->header;
    const struct record_header *b = &((const struct top_process *)right)->process->header;
    return a->rank != b->rank ? ORDER(a->rank, b->rank) : ORDER(a->start_unix_ns, b->start_unix_ns);
}

struct top_reading top_read(const char *directory, const struct top_reading *previous,
                            uint64_t interval_ns)
{
    struct look look = {.now.owner = new_owner(), .previous = previous};
    OWNED_BY(look.now.owner)
        live_records_each(directory, read_record, &look);
    if (look.now.count)
        qsort(look.now.processes, look.now.count, sizeof *look.now.processes, compare_processes);
    OWNED_BY(look.now.owner)
        top_functions_read(&look.now, interval_ns);
    return look.now;
}
