#include "wrappers/mpi/pauses.h"

#include <sys/resource.h>

#include "base/system/lock.h"
#include "base/system/sys.h"
#include "wrappers/mpi/sites.h"

/* In microseconds: how often the kernel is asked at most, and less than any sleep takes. */
enum { ASK_EVERY = 1000, LEAST_PAUSE = 10 };

static uint64_t microsecond = UINT32_MAX;

void mpi_pauses_start(void)
{
    microsecond = (uint64_t)(ticks_per_second() * 1e-6) + 1;
}

/* Else it was only preempted. */
static bool has_blocked(struct mpi_pauses *pauses)
{
    struct rusage usage;
    if (sys(getrusage, RUSAGE_THREAD, &usage) < 0)
        return false;
    const uint64_t before = pauses->blockings;
    pauses->blockings = (uint64_t)usage.ru_nvcsw;
    return pauses->blockings != before;
}

/* Gaps that were mostly spent on a CPU are the program's work. */
static NOINLINE void settle(struct mpi_pauses *pauses, struct mpi_site *site, uint64_t now)
{
    KEEP_ERRNO;
    const uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), gaps = pauses->gaps;
    const uint64_t on_cpu = (cpu_ns - pauses->cpu_ns) * microsecond / 1000;
    const uint64_t passed = now - pauses->asked_at, away = passed > on_cpu ? passed - on_cpu : 0;
    if (cpu_ns && away >= LEAST_PAUSE * microsecond && has_blocked(pauses) && away >= gaps / 2)
        site->block->paused_ticks += away < gaps ? away : gaps;
    pauses->asked_at = now;
    pauses->cpu_ns = cpu_ns;
    pauses->gaps = 0;
}

void mpi_pauses_note_poll(struct mpi_site *site, uint64_t ticks, bool is_empty)
{
    const struct thread *thread = current_thread;
    if (!site || site->owner != thread || !thread->mpi_sites || (!is_empty && !site->empty_polls))
        return;
    struct mpi_pauses *pauses = &thread->mpi_sites->pauses;
    const struct frame *around = thread->top;
    const uint64_t start = site->path->region->begun_ticks, end = start + ticks;
    const bool is_next = pauses->empty_until && around->start == pauses->frame_start &&
                         around->inner_ticks - ticks == pauses->inner_ticks;
    if (is_next && start > pauses->empty_until + LEAST_PAUSE * microsecond)
        pauses->gaps += start - pauses->empty_until;
    pauses->empty_until = is_empty ? end : 0;
    pauses->frame_start = around->start;
    pauses->inner_ticks = around->inner_ticks;
    if (end - pauses->asked_at >= ASK_EVERY * microsecond)
        settle(pauses, site, end);
}
