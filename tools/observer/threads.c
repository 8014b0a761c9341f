#include <string.h>
#include <unistd.h>

#include "backends/counters/plan.h"
#include "base/system/cpuset.h"
#include "tools/lib/memory.h"
#include "tools/observer/sampling.h"
#include "tools/observer/watched.h"

/* The kernel's sum for a running thread is as old as the last tick, which may be a second. */
enum { AHEAD_WINDOW_NS = 2 * NS_PER_SECOND };

union thread_copy {
    struct record_thread block;
    uint64_t words[(sizeof(struct record_thread) + sizeof(struct record_times)) / sizeof(uint64_t) +
                   RECORD_MAX_COLUMNS + CPUSET_MAX_CPUS / 64];
};

union seen_copy {
    struct record_seen block;
    uint64_t words[sizeof(struct record_seen) / sizeof(uint64_t) + RECORD_MAX_COLUMNS];
};

static bool read_block(const struct subject *subject, const struct thread *thread,
                       union thread_copy *copy)
{
    const size_t words = (size_t)subject->header.columns + subject->header.cpu_words;
    return subject_read(subject, thread->block, copy,
                        sizeof copy->block + words * sizeof(uint64_t) +
                            sizeof(struct record_times));
}

static double clock_count(const struct thread *thread)
{
    uint64_t reading[GROUP_VALUES + 1];
    return read(thread->clock, reading, sizeof reading) == sizeof reading
               ? (double)reading[GROUP_VALUES]
               : NAN;
}

/* /proc forgets a thread as it ends, but a perf event can still be read. */
static void follow_clock(struct thread *thread)
{
    if (!thread->tried_clock) {
        const struct event clock = {
            .codes = {{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK}},
            .count_user = true};
        thread->tried_clock = true;
        thread->clock = loop_afford(perf_open_on(&clock, 0, -1, thread->task));
        if (thread->clock >= 0)
            perf_enable(thread->clock);
        thread->ahead_ns[0] = thread->ahead_ns[1] = NAN;
    }
    /* The event also counts time that a hypervisor has taken, so old differences are dropped. */
    if (thread->last.at_ns > thread->ahead_since_ns + AHEAD_WINDOW_NS) {
        thread->ahead_ns[1] = thread->ahead_ns[0];
        thread->ahead_ns[0] = NAN;
        thread->ahead_since_ns = thread->last.at_ns;
    }
}

/* `earlier` is the block's figure: a baseline, or the sum of a folded row's earlier threads. */
static uint64_t total_of(const struct record_thread *block, double since_birth, uint64_t earlier)
{
    const double sign = block->flags & RECORD_THREAD_BASELINE ? -1 : 1;
    return (uint64_t)larger(0, since_birth + sign * (double)earlier);
}

static void put_usage(struct record_seen *seen, const struct record_thread *block, int32_t column,
                      double since_birth, bool is_final)
{
    if (column == RECORD_NO_COLUMN)
        return;
    if (isnan(since_birth))
        columns_add(&seen->missing, column);
    else
        seen->values[column] = total_of(block, since_birth, block->values[column]);
    if (!is_final)
        columns_add(&seen->partial, column);
}

static void put_times(struct record_seen *seen, const struct record_thread *block,
                      const struct record_times *earlier, const struct task_reading *reading)
{
    const uint64_t cpu_ns = total_of(block, reading->cpu_ns, earlier->user_ns + earlier->kernel_ns);
    const uint64_t kernel_ns =
        total_of(block, reading->cpu_ns * reading->kernel_share, earlier->kernel_ns);
    seen->times.kernel_ns = kernel_ns < cpu_ns ? kernel_ns : cpu_ns;
    seen->times.user_ns = cpu_ns - seen->times.kernel_ns;
    seen->times.waited_ns = total_of(block, reading->waited_ns, earlier->waited_ns);
    seen->flags |= isnan(reading->waited_ns) ? 0 : RECORD_SEEN_WAITED;
}

/* Whether it waited for a CPU or was blocked after the last look, nothing tells. */
static uint32_t undivided_us(const struct subject *subject, const struct thread *thread,
                             const struct task_reading *end)
{
    const struct task_reading *last = &thread->last;
    double since_ns = (double)last->at_ns;
    /* A look passes over the threads of a process that has not run. */
    if (last->state != 'R' && !subject->next_thread)
        since_ns = larger(since_ns, (double)subject->process->looked_ns);
    const double away_ns = (double)end->at_ns - since_ns - (end->cpu_ns - last->cpu_ns);
    return (uint32_t)smaller(larger(away_ns, 0) / 1e3, UINT32_MAX);
}

/* `flags` say how much of the reading is of the thread's end. */
static void write_seen(struct subject *subject, const struct thread *thread,
                       const struct record_thread *block, const struct task_reading *reading,
                       uint32_t flags)
{
    const struct observer_columns *columns = &subject->greeting.begun.columns;
    const uint32_t count = subject->header.columns;
    const bool is_final = flags == RECORD_SEEN_TO_END;
    union seen_copy copy = {.words = {0}};
    struct record_seen *seen = &copy.block;
    if (!thread->seen || isnan(reading->cpu_ns))
        return;
    seen->flags = RECORD_SEEN_VALID | flags;
    seen->at_ticks = subject_ticks(subject, reading->at_ns);
    seen->undivided_us = flags & RECORD_SEEN_SCALED ? undivided_us(subject, thread, reading) : 0;
    seen->missing = block->missing_in_totals;
    if (!(block->flags & RECORD_THREAD_BASELINE))
        memcpy(seen->values, block->values, count * sizeof(uint64_t));
    thread_read_counters(subject, thread, seen->values, &seen->missing);
    put_usage(seen, block, columns->cpu_time, reading->cpu_ns, flags & RECORD_SEEN_TO_END);
    put_usage(seen, block, columns->switches, reading->switches, is_final);
    put_usage(seen, block, columns->faults, reading->minor_faults + reading->major_faults,
              is_final);
    put_usage(seen, block, columns->minor_faults, reading->minor_faults, is_final);
    put_usage(seen, block, columns->major_faults, reading->major_faults, is_final);
    /* A split that is scaled up may exceed the truth, so a lower bound keeps the last look's. */
    const bool keeps_last = !(flags & RECORD_SEEN_TO_END) && reading->state != 'Z';
    const struct task_reading *split = keeps_last ? &thread->last : reading;
    if (!isnan(split->cpu_ns))
        put_times(seen, block, (const void *)(block->values + count + subject->header.cpu_words),
                  split);
    const size_t own = offsetof(struct record_seen, flags);
    subject_write(subject, thread->seen + (record_ref)own, (char *)seen + own,
                  sizeof *seen + count * sizeof(uint64_t) - own);
}

static void forget_task(struct subject *subject, struct thread *thread)
{
    sampling_leave_thread(subject, thread);
    subject->ended_read_bytes += thread->read_bytes;
    subject->ended_written_bytes += thread->written_bytes;
    loop_close(thread->clock);
    *thread = (struct thread){.block = thread->block,
                              .seen = thread->seen,
                              .clock = -1,
                              .counters = thread->counters,
                              .sampler = thread->sampler,
                              .counted_tid = thread->counted_tid};
}

/* False unless the block is that of a running thread. A folded row has one after another. */
static bool find_running(struct subject *subject, struct thread *thread, union thread_copy *copy)
{
    const struct record_thread *block = &copy->block;
    if (thread->has_ended || !read_block(subject, thread, copy))
        return false;
    if (block->flags & RECORD_THREAD_READ) {
        if (thread->counted_tid == block->tid)
            thread_let_go(subject, thread);
        forget_task(subject, thread);
        thread->has_ended = !(block->flags & (RECORD_THREAD_FOLDED | RECORD_THREAD_FOUND));
        return false;
    }
    if (!(block->flags & (RECORD_THREAD_BASELINE | RECORD_THREAD_FOLDED)))
        return false;
    if (thread->tid != block->tid) {
        const struct watched *process = subject->process;
        forget_task(subject, thread);
        thread->tid = block->tid;
        thread->task = !process->is_foreign ? block->tid
                                            : task_find_thread(process->pid, block->tid,
                                                               block->tid + subject->task_offset);
        if (thread->task)
            subject->task_offset = thread->task - thread->tid;
        thread->last = TASK_UNKNOWN;
    }
    return thread->task;
}

bool thread_is_running(struct subject *subject, struct thread *thread)
{
    union thread_copy copy;
    return find_running(subject, thread, &copy);
}

void thread_look(struct subject *subject, struct thread *thread)
{
    union thread_copy copy;
    struct task_reading reading;
    if (!find_running(subject, thread, &copy))
        return;
    follow_clock(thread);
    struct task_files files = {.process = subject->process->pid, .thread = thread->task};
    if (!task_read_schedule(&files, &reading))
        return;
    const double counted_ns = clock_count(thread);
    /* The kernel's sum for a thread that has not run since the last look is exact. */
    if (counted_ns == thread->counted_ns)
        thread->ahead_ns[0] = thread->ahead_ns[1] = NAN;
    thread->counted_ns = counted_ns;
    thread->ahead_ns[0] = larger(thread->ahead_ns[0], reading.cpu_ns - counted_ns);
    if (reading.cpu_ns == thread->last.cpu_ns && reading.waited_ns == thread->last.waited_ns) {
        thread->last.at_ns = reading.at_ns;
    } else if (task_read_rest(&files, &reading)) {
        thread->last = reading;
        task_read_bytes(&files, &thread->read_bytes, &thread->written_bytes);
        look_for_children(subject->process, thread->task);
        sampling_note_running(subject, thread);
    }
    write_seen(subject, thread, &copy.block, &thread->last, 0);
}

uint64_t thread_cede(struct subject *subject, struct thread *thread, uint64_t cpu_ns)
{
    union thread_copy copy;
    if (!cpu_ns || !find_running(subject, thread, &copy) || isnan(thread->last.cpu_ns))
        return cpu_ns;
    const double part = smaller(thread->last.cpu_ns, (double)cpu_ns);
    thread->last.cpu_ns -= part;
    write_seen(subject, thread, &copy.block, &thread->last, 0);
    return cpu_ns - (uint64_t)part;
}

uint64_t thread_note_death(struct subject *subject, struct thread *thread, uint64_t at_ns)
{
    union thread_copy copy;
    struct task_reading end;
    if (!find_running(subject, thread, &copy))
        return 0;
    const struct task_reading *last = &thread->last;
    uint32_t flags = RECORD_SEEN_TO_END;
    /* Main stays in /proc until the parent has waited for it. */
    if (!task_read(subject->process->pid, thread->task, &end) || end.state != 'Z' ||
        isnan(end.cpu_ns)) {
        const double cpu_ns =
            larger(thread->ahead_ns[0], thread->ahead_ns[1]) + clock_count(thread);
        end = *last;
        end.state = '?';
        end.cpu_ns = larger(cpu_ns, last->cpu_ns);
        flags = isnan(cpu_ns) ? 0 : flags | RECORD_SEEN_SCALED;
    }
    end.at_ns = at_ns ? at_ns : last->at_ns;
    write_seen(subject, thread, &copy.block, &end, at_ns ? flags : 0);
    return (uint64_t)larger(0, end.cpu_ns - larger(last->cpu_ns, 0));
}

void thread_let_go(struct subject *subject, struct thread *thread)
{
    thread_drop_counters(subject, thread);
    loop_close(thread->clock);
    thread->clock = -1;
}
