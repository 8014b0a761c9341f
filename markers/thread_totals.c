
#include <string.h>

#include "backends/counters/usage.h"
#include "base/settings/log.h"
#include "base/system/lock.h"
#include "base/system/private_table.h"
#include "markers/handover.h"
#include "markers/process.h"
#include "markers/tally.h"
#include "markers/thread_block.h"

enum {
    /* A helper process costs as much as a short thread does, and in a crowd much more. */
    LEAST_NS_FOR_A_HELPER = 50000000,
    /* No more than this off the CPU before the runtime has started is taken for waiting. */
    START_NS = 1000000,
    /* Perf events that have missed less are taken to be whole. */
    NOTABLE_NS = 10000000,
    NOTABLE_ONE_IN = 50,
    MOST_NS_TO_END_A_THREAD = 100000,
    TIME_FLAGS = RECORD_THREAD_SPLIT | RECORD_THREAD_WAITED | RECORD_THREAD_NEVER_BLOCKED,
};

static const struct thread_reading creation = {{0}, true, true, true};

static struct {
    uint64_t totals[RECORD_MAX_COLUMNS];
    struct record_columns missing;
    uint64_t count, cpu_ns;
} ended;

static double ns_of_ticks(uint64_t ticks)
{
    return (double)ticks * 1e9 / ticks_per_second();
}

/* The start of the process has the loader and constructors in it, which may have blocked. */
static void take_baseline_of_main(struct thread *thread)
{
    const struct handover *const handover = handover_baseline();
    thread->baseline.figures = handover->thread;
    thread->baseline.has_waited = handover->flags & HANDOVER_WAITED;
    thread->uncounted_cpu_ns = usage_cpu_ns(0) - handover->thread.cpu_ns;
    if (handover_ns_since() > thread->uncounted_cpu_ns + START_NS)
        thread->excused_switches = handover->thread.voluntary_switches;
}

void thread_take_baseline(struct thread *thread, bool from_its_start)
{
    struct thread_reading now = {0};
    /* Until here, a new thread can have blocked only on its way through the runtime. */
    now.has_switches = usage_read_switches(0, &now.figures);
    thread->excused_switches = now.figures.voluntary_switches;
    thread->uncounted_cpu_ns = 0;
    thread->baseline = creation;
    if (from_its_start && thread->block->kind == THREAD_MAIN) {
        take_baseline_of_main(thread);
    } else if (!from_its_start && !(thread->block->flags & RECORD_THREAD_FOUND)) {
        now.has_waited =
            !thread->defers_watch && usage_read_waiting(thread->tid, &now.figures.waited_ns);
        now.has_switches = usage_read_switches(0, &now.figures);
        now.has_cpu = usage_read_cpu(0, &now.figures);
        thread->start_ticks = ticks_now();
        thread->excused_switches = now.figures.voluntary_switches;
        /* Its totals are to leave out only what the runtime causes from now on. */
        now.figures.switches -= thread->counters.own[SLOT_SWITCHES];
        thread->baseline = now;
    }
    thread->lock_sleeps = lock_sleeps();
}

/* The kernel, too, gives all to user mode until a tick has come. */
static void split_cpu_time(struct record_times *times, uint64_t cpu_ns, uint64_t user_samples,
                           uint64_t kernel_samples)
{
    const double share =
        kernel_samples ? (double)kernel_samples / (double)(user_samples + kernel_samples) : 0;
    times->kernel_ns =
        user_samples || !kernel_samples ? (uint64_t)((double)cpu_ns * share) : cpu_ns;
    times->user_ns = cpu_ns - times->kernel_ns;
}

static bool has_earlier(const struct thread *thread)
{
    return thread->earlier && thread->earlier->threads;
}

/* Leaves in the block only what the earlier threads of a folded row have done. */
static void reset_block(const struct thread *thread)
{
    struct record_thread *const block = thread->block;
    block->flags &= ~(uint32_t)(RECORD_THREAD_BASELINE | RECORD_THREAD_READ | TIME_FLAGS);
    compiler_barrier();
    const size_t size = process.plan.columns * sizeof(uint64_t);
    if (has_earlier(thread)) {
        memcpy(block->values, thread->earlier->values, size);
        *thread_block_times(block) = *thread_block_times(thread->earlier);
        block->ticks = thread->earlier->ticks;
        block->flags |= thread->earlier->flags & TIME_FLAGS;
    } else {
        memset(block->values, 0, size);
        *thread_block_times(block) = (struct record_times){0};
        block->ticks = 0;
        block->flags |= TIME_FLAGS;
    }
}

/* The observer reads the kernel's sums since the thread's creation, which may be long ago. */
void thread_note_baseline(const struct thread *thread)
{
    struct record_thread *const block = thread->block;
    const struct task_figures *const from = &thread->baseline.figures;
    reset_block(thread);
    block->flags &= ~(uint32_t)(RECORD_THREAD_NEVER_BLOCKED |
                                (thread->baseline.has_waited ? 0 : RECORD_THREAD_WAITED));
    if (thread->earlier)
        return;
    block->start_ticks = thread->start_ticks; /* so that with its ticks it gives its end */
    usage_add_difference(&process.plan, block->values, &creation.figures, from);
    thread_block_times(block)->waited_ns = from->waited_ns;
    split_cpu_time(thread_block_times(block), from->cpu_ns, from->user_samples,
                   from->kernel_samples);
    __atomic_fetch_or(&block->flags, RECORD_THREAD_BASELINE, __ATOMIC_RELEASE);
}

static void read_switches(struct thread *thread, int32_t tid)
{
    struct task_figures *const now = &thread->latest.figures;
    const uint64_t *const own = thread->counters.own;
    thread->latest.has_switches = usage_read_switches(tid, now);
    now->switches -= own[SLOT_SWITCHES];
    now->minor_faults -= own[SLOT_MINOR_FAULTS];
    now->major_faults -= own[SLOT_MAJOR_FAULTS];
}

void thread_begin_totals(struct thread *thread)
{
    struct record_thread *block = thread->block;
    const bool is_caller = thread == current_thread;
    reset_block(thread);
    counters_add(&thread->counters, block->values, &block->missing_in_totals);
    thread->latest = (struct thread_reading){0};
    if (is_caller) {
        read_switches(thread, 0);
        /* Threads that end together meet at the runtime's lock. */
        thread->excused_switches += lock_sleeps() - thread->lock_sleeps;
        thread->lock_sleeps = lock_sleeps();
    }
    thread->latest.has_cpu = usage_read_cpu(is_caller ? 0 : thread->tid, &thread->latest.figures);
    block->ticks += ticks_now() - thread->start_ticks;

    for (uint32_t i = 0; i < process.plan.set_count; i++)
        if (columns_have(&block->missing_in_totals, (int32_t)process.plan.sets[i].column))
            thread_note_loss(thread, LOSS_CLOSED);
    if (is_caller)
        thread_block_refresh(block, 0, NULL);
}

static uint64_t growth(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static uint64_t cpu_ns_of(const struct thread *thread)
{
    return growth(thread->baseline.figures.cpu_ns, thread->latest.figures.cpu_ns);
}

/* Of its whole row. Most short threads see no tick, so only the sums tell where their time went. */
static struct mode_samples samples_of(const struct thread *thread)
{
    const struct task_figures *from = &thread->baseline.figures, *to = &thread->latest.figures;
    return (struct mode_samples){
        thread->earlier_samples.user + growth(from->user_samples, to->user_samples),
        thread->earlier_samples.kernel + growth(from->kernel_samples, to->kernel_samples)};
}

static void add_usage(const struct thread *thread)
{
    struct record_thread *const block = thread->block;
    struct record_times *const times = thread_block_times(block);
    const struct mode_samples samples = samples_of(thread);
    usage_add_difference(&process.plan, block->values, &thread->baseline.figures,
                         &thread->latest.figures);
    split_cpu_time(times, times->user_ns + times->kernel_ns + cpu_ns_of(thread), samples.user,
                   samples.kernel);
    if (!thread->baseline.has_switches || !thread->latest.has_switches)
        usage_count_columns(&process.plan, &block->missing_in_totals);
    if (!thread->baseline.has_cpu || !thread->latest.has_cpu) {
        columns_add(&block->missing_in_totals, process.plan.usage_columns[SOURCE_CPU_CLOCK]);
        block->flags &= ~(uint32_t)RECORD_THREAD_SPLIT;
    }
}

static uint64_t lived_ns_of(const struct thread *thread)
{
    return (uint64_t)ns_of_ticks(thread->block->ticks -
                                 (has_earlier(thread) ? thread->earlier->ticks : 0));
}

bool thread_is_worth_a_helper(const struct thread *thread)
{
    return (thread->in_crowd ? cpu_ns_of(thread) : lived_ns_of(thread)) >= LEAST_NS_FOR_A_HELPER;
}

/* Without a voluntary switch, all time off the CPU was spent waiting. That also covers what a
 * hypervisor has taken, which is in none of the kernel's figures for a thread. */
static void add_waiting(struct thread *thread)
{
    struct record_thread *const block = thread->block;
    uint64_t *const waited_ns = &thread_block_times(block)->waited_ns;
    if (block->flags & RECORD_THREAD_SPLIT && !(block->flags & RECORD_THREAD_FOUND) &&
        thread->latest.has_switches &&
        thread->latest.figures.voluntary_switches <= thread->excused_switches) {
        *waited_ns += growth(cpu_ns_of(thread), lived_ns_of(thread));
        return;
    }
    block->flags &= ~(uint32_t)RECORD_THREAD_NEVER_BLOCKED;
    const bool pays = table_is_private() || thread_is_worth_a_helper(thread);
    uint64_t now_ns = 0;
    if (block->flags & RECORD_THREAD_WAITED && thread->baseline.has_waited && pays &&
        usage_read_waiting(thread->tid, &now_ns))
        *waited_ns += growth(thread->baseline.figures.waited_ns, now_ns);
    else
        block->flags &= ~(uint32_t)RECORD_THREAD_WAITED;
}

void thread_complete_totals(struct thread *thread)
{
    struct record_thread *block = thread->block;
    if (thread != current_thread) {
        read_switches(thread, thread->tid);
        thread_block_refresh(block, thread->tid, NULL);
    }
    add_usage(thread);
    add_waiting(thread);
    block->flags &= ~(uint32_t)RECORD_THREAD_LATE_COUNTERS;
    if (process.plan.set_count && thread->uncounted_cpu_ns >= NOTABLE_NS &&
        thread->uncounted_cpu_ns >= cpu_ns_of(thread) / NOTABLE_ONE_IN)
        block->flags |= RECORD_THREAD_LATE_COUNTERS;
    compiler_barrier();
    block->flags |= RECORD_THREAD_READ;
}

void thread_read_whole_life(struct record_thread *block)
{
    const struct plan *const plan = &process.plan;
    struct thread thread = {.block = block, .tid = block->tid, .baseline = creation};
    reset_block(&thread);
    read_switches(&thread, thread.tid);
    thread.latest.has_cpu = usage_read_cpu(thread.tid, &thread.latest.figures);
    add_usage(&thread);
    block->flags &= ~(uint32_t)RECORD_THREAD_NEVER_BLOCKED;
    if (!usage_read_waiting(thread.tid, &thread_block_times(block)->waited_ns))
        block->flags &= ~(uint32_t)RECORD_THREAD_WAITED;
    for (uint32_t column = plan->set_count ? plan->sets[0].column : plan->columns;
         column < plan->columns; column++)
        columns_add(&block->missing_in_totals, (int32_t)column);
    block->flags |= RECORD_THREAD_READ;
}

void thread_read_totals(struct thread *thread)
{
    if (!ticks_are_readable())
        return;
    thread_begin_totals(thread);
    thread_complete_totals(thread);
}

void ended_threads_take(struct thread *thread)
{
    thread->earlier_samples = samples_of(thread);
    ended.count++;
    ended.cpu_ns += cpu_ns_of(thread);
    for (uint32_t column = 0; column < process.plan.columns; column++)
        ended.totals[column] +=
            thread->block->values[column] - (thread->earlier ? thread->earlier->values[column] : 0);
    for (size_t i = 0; i < COUNT_OF(ended.missing.bits); i++)
        ended.missing.bits[i] |= thread->block->missing_in_totals.bits[i];
}

void ended_threads_add(uint64_t *columns, struct record_columns *missing)
{
    *missing = ended.missing;
    for (uint32_t column = 0; column < process.plan.columns; column++)
        columns[column] += ended.totals[column];
}

void ended_threads_note_ending(uint64_t process_cpu_ns, const struct thread *live)
{
    static const struct measure ending = {.name = "threads.ending_ns"};
    uint64_t rest_ns = growth(ended.cpu_ns, process_cpu_ns);
    for (; live; live = live->next)
        rest_ns = growth(cpu_ns_of(live), rest_ns);
    /* More than that is the time of threads that came and went unseen. */
    struct record_tally *const tally = rest_ns <= ended.count * MOST_NS_TO_END_A_THREAD
                                           ? tally_find(&ending, 0, span_of(NULL))
                                           : NULL;
    if (tally)
        tally->value = rest_ns;
}

void ended_threads_forget(void)
{
    memset(&ended, 0, sizeof ended);
}
