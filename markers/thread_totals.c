
#include <string.h>

#include "backends/counters/usage.h"
#include "base/settings/log.h"
#include "base/system/private_table.h"
#include "markers/process.h"
#include "markers/thread_block.h"

enum { BUSY_NS = 50000000 };

static struct {
    uint64_t totals[RECORD_MAX_COLUMNS];
    struct record_columns missing;
} ended;

/* A sampler reads the kernel's sums since the thread's creation, which may be long ago. */
void thread_note_baseline(const struct thread *thread)
{
    static const uint64_t creation[USAGE_SLOTS];
    if (thread->earlier)
        return;
    if (thread->block->flags & RECORD_THREAD_FOUND) {
        /* Its totals have been those since its creation, and stay so. */
        thread->block->flags &= ~(uint32_t)RECORD_THREAD_READ;
        memset(thread->block->values, 0, process.plan.columns * sizeof(uint64_t));
        if (process.plan.slots)
            memcpy(thread->counters.start, creation, sizeof creation);
    }
    if (process.plan.slots)
        plan_add_usage(&process.plan, thread->block->values, creation, thread->counters.start);
    __atomic_fetch_or(&thread->block->flags, RECORD_THREAD_BASELINE, __ATOMIC_RELEASE);
}

void thread_begin_totals(struct thread *thread)
{
    struct record_thread *block = thread->block;
    const struct record_thread *earlier = thread->earlier;
    const bool is_caller = thread == current_thread;
    block->flags &= ~(uint32_t)(RECORD_THREAD_BASELINE | RECORD_THREAD_READ);
    compiler_barrier();
    for (uint32_t column = 0; column < process.plan.columns; column++)
        block->values[column] = earlier ? earlier->values[column] : 0;
    counters_add(&thread->counters, PART_PERF | PART_CPU_TIME | (is_caller ? PART_USAGE_EVENTS : 0),
                 is_caller ? 0 : thread->tid, block->values, &block->missing_in_totals);
    block->ticks = (earlier ? earlier->ticks : 0) + (ticks_now() - thread->start_ticks);

    for (uint32_t i = 0; i < process.plan.set_count; i++)
        if (columns_have(&block->missing_in_totals, (int32_t)process.plan.sets[i].column))
            thread_note_loss(thread, LOSS_CLOSED);
    if (is_caller)
        thread_block_refresh(block, 0, NULL);
}

void thread_complete_totals(struct thread *thread)
{
    struct record_thread *block = thread->block;
    if (thread != current_thread) {
        counters_add(&thread->counters, PART_USAGE_EVENTS, thread->tid, block->values,
                     &block->missing_in_totals);
        thread_block_refresh(block, thread->tid, NULL);
    }
    if (!thread->in_crowd || table_is_private() || usage_cpu_ns(thread->tid) >= BUSY_NS)
        thread_block_note_waiting(block, thread->tid);
    compiler_barrier();
    block->flags |= RECORD_THREAD_READ;
}

void thread_read_totals(struct thread *thread)
{
    if (!ticks_are_readable())
        return;
    thread_begin_totals(thread);
    thread_complete_totals(thread);
}

void ended_threads_take(const struct thread *thread)
{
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

void ended_threads_forget(void)
{
    memset(&ended, 0, sizeof ended);
}
