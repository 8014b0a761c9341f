#include "markers/thread.h"

#include "base/settings/log.h"

struct thread thread_unknown, thread_unmeasured;
THREAD_LOCAL struct thread *current_thread = &thread_unknown;

void thread_note_loss(struct thread *thread, enum counter_loss loss)
{
    if (loss == LOSS_NONE || thread->is_parents_copy || thread->block->problem)
        return;
    thread->block->problem = thread->loss_texts[loss];
    log_warn_once("some hardware counts are missing: %s", counter_loss_text(loss));
}

void thread_note_losses(struct thread *thread)
{
    for (size_t i = 0; i < COUNT_OF(thread->counters.missing.bits); i++)
        thread->block->missing_in_regions.bits[i] |= thread->counters.missing.bits[i];
    thread_note_loss(thread, thread->counters.loss);
}
