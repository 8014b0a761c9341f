#include "tools/report/read/thread_times.h"

#include <string.h>

/* The kernel tells the modes apart at timer ticks, of which this much CPU time has 10 to 100. */
#define LEAST_SECONDS_FOR_A_SPLIT 0.1
/* No thread sleeps and wakes in fewer seconds, so less is what rounding has left. */
#define SHORTEST_BLOCK 1e-6

static struct value unavailable(const char *reason)
{
    return value_unavailable((struct excuse){.reason = reason});
}

static void mark_if_estimated(struct thread *thread)
{
    const double cpu_time = thread->user_time.number + thread->kernel_time.number;
    thread->user_time.estimated = thread->kernel_time.estimated =
        cpu_time < LEAST_SECONDS_FOR_A_SPLIT;
}

static const char *why_waiting_is_unknown(const struct process *process)
{
    return process->header.version < 2
               ? "an earlier perfrt wrote this record"
               : "waiting is not told from blocking in a brief thread, in an idle one among very "
                 "many, or without /proc's schedstat";
}

void thread_times_set(struct thread *thread, const struct process *process,
                      struct record_times times, uint32_t flags)
{
    if (flags & RECORD_THREAD_SPLIT) {
        thread->user_time = value_of((double)times.user_ns / 1e9);
        thread->kernel_time = value_of((double)times.kernel_ns / 1e9);
        mark_if_estimated(thread);
    } else {
        thread->user_time = thread->kernel_time =
            unavailable(process->header.version < 2 ? "an earlier perfrt wrote this record"
                                                    : "the thread's CPU clock could not be read");
    }
    if (!(flags & RECORD_THREAD_WAITED)) {
        thread->waited = thread->blocked_time = unavailable(why_waiting_is_unknown(process));
        return;
    }
    const double off_cpu = thread_off_cpu_time(process, thread);
    double waited = fmin((double)times.waited_ns / 1e9, fmin(off_cpu, thread->time));
    if (!isnan(off_cpu) &&
        (flags & RECORD_THREAD_NEVER_BLOCKED || off_cpu - waited < SHORTEST_BLOCK))
        waited = off_cpu;
    thread->waited = value_of(waited);
    thread->blocked_time = value_of(off_cpu - waited);
    if (isnan(off_cpu))
        thread->blocked_time.excuse.reason = thread->found
                                                 ? "the thread was first seen as the process ended"
                                                 : thread->user_time.excuse.reason;
}

/* False if the block is too small for them. */
static bool copy_times(struct record_times *times, const struct process *process,
                       const struct record_thread *block)
{
    const size_t start =
        sizeof *block +
        ((size_t)process->header.columns + process->header.cpu_words) * sizeof *block->values;
    const size_t size = process->header.version < 2 ? sizeof times->waited_ns : sizeof *times;
    if (block->block.size < start + size)
        return false;
    memcpy(times, (const char *)block + start, size);
    return true;
}

struct record_times thread_times_in(const struct process *process,
                                    const struct record_thread *block)
{
    struct record_times times = {0};
    copy_times(&times, process, block);
    return times;
}

void thread_times_decode(struct thread *thread, const struct process *process,
                         const struct record_thread *block)
{
    struct record_times times = {0};
    uint32_t flags = copy_times(&times, process, block) ? block->flags : 0;
    if (process->header.version < 2)
        flags &= RECORD_THREAD_WAITED;
    if (block->flags & RECORD_THREAD_READ)
        thread_times_set(thread, process, times, flags);
    else
        thread->user_time = thread->kernel_time = thread->waited = thread->blocked_time =
            VALUE_UNKNOWN;
}

double thread_endings_time(const struct process *process)
{
    return fmax(tally_of(&process->tallies, "threads.ending_ns", NULL).number / 1e9, 0);
}

void thread_times_add(struct thread *sum, const struct thread *part)
{
    value_add(&sum->user_time, part->user_time);
    value_add(&sum->kernel_time, part->kernel_time);
    value_add(&sum->waited, part->waited);
    value_add(&sum->blocked_time, part->blocked_time);
    mark_if_estimated(sum);
}
