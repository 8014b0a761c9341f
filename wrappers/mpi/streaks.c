#include "wrappers/mpi/streaks.h"

/* From the start of the site's streak until `end`, without what other regions have had. */
static uint64_t streak_ticks(const struct mpi_polls *polls, const struct frame *around,
                             uint64_t end, uint64_t own_ticks)
{
    const uint64_t others = around->start == polls->frame_start
                                ? around->inner_ticks - own_ticks - polls->inner_ticks
                                : 0;
    const int64_t ticks = (int64_t)(end - polls->streak_start - others);
    return ticks > 0 ? (uint64_t)ticks : 0;
}

/* Time that a region gets without a frame comes out of what the one around it has had for itself.
 */
static void add_untimed_polls(struct mpi_site *site, struct frame *around, uint64_t now)
{
    const int64_t spare = (int64_t)(now - around->start - around->inner_ticks);
    if (spare <= 0)
        return;
    const uint64_t ticks = site->polls.owed < (uint64_t)spare ? site->polls.owed : (uint64_t)spare;
    site->polls.owed -= ticks;
    around->inner_ticks += ticks;
    current_thread->mpi_sites->pauses.inner_ticks += ticks;
    site->path->region->ticks += ticks;
    site->path->region->self_ticks += ticks;
    site->empty_polls->ticks += ticks;
}

void streak_count_timed(struct mpi_site *site, const struct mpi_call *call, uint64_t ticks)
{
    mpi_site_count(call->site, call, ticks);
    mpi_pauses_note_poll(site, ticks, call->found_nothing);
    struct thread *thread = current_thread;
    const intptr_t gate = thread->gate;
    /* Hardware counters are read around every call. */
    if (!site || !site->empty_polls || !reads_no_counter(gate))
        return;
    thread_set_busy(thread);
    struct frame *around = thread->top;
    if (around->path == site->parent) {
        struct mpi_polls *polls = &site->polls;
        const uint64_t start = site->path->region->begun_ticks;
        mpi_polls_timed(polls, streak_ticks(polls, around, start, ticks), ticks,
                        call->found_nothing);
        if (polls->owed || polls->to_skip) {
            site->empty_polls->flags |= RECORD_MPI_ESTIMATED;
            add_untimed_polls(site, around, start + ticks);
            *mpi_sites_streak(thread->mpi_sites, site->code) = site;
        }
        polls->gate = gate;
        polls->streak_start = start + ticks;
        polls->frame_start = around->start;
        polls->inner_ticks = around->inner_ticks;
    }
    set_gate(thread, (enum gate)gate);
}

void streak_time_afterwards(struct mpi_call *call, struct mpi_site *site, uint64_t now)
{
    struct thread *thread = current_thread;
    struct record_region *region = site->path->region;
    const uint64_t ticks_before = region->ticks;
    const intptr_t gate = thread->gate;
    const bool is_quick = reads_no_counter(gate);
    if (is_quick)
        thread_set_busy(thread);
    struct frame *around = thread->top;
    if (is_quick && around->path == site->parent && around->start == site->polls.frame_start) {
        const uint64_t start =
            now - mpi_polls_guess(&site->polls, streak_ticks(&site->polls, around, now, 0),
                                  call->found_nothing, streak_is_disturbed(thread, gate));
        struct frame *frame = frame_push(thread, around, site->path);
        frame->is_complete = false;
        frame->start = start;
        if ((int64_t)(start - thread->meter.last_marker) > 0)
            thread->meter.last_marker = start;
        frame_is_whole(region, start);
        set_gate(thread, (enum gate)gate);
    } else { /* a callback has changed the thread's regions */
        if (is_quick)
            set_gate(thread, (enum gate)gate);
        perfrt_enter(site->path->id);
    }
    perfrt_leave(site->path->id);
    streak_count_timed(site, call, region->ticks - ticks_before);
}
