/* Gathers what limits a run's numbers. */

#include "base/settings/settings.h"
#include "tools/lib/memory.h"
#include "tools/report/findings/evidence.h"
#include "tools/report/read/unseen_mpi.h"
#include "tools/report/reduce/unseen_work.h"

static bool chose_events(const struct process *process)
{
    for (uint32_t i = 0; i < process->settings.count; i++) {
        struct span value = span_of(process->settings.items[i]), name;
        if (!span_next(&value, '=', &name))
            continue;
        if (span_is(name, setting_name(SETTING_EVENTS)) ||
            (span_is(name, setting_name(SETTING_GROUP)) && !span_is(span_trim(value), "DEFAULT")))
            return true;
    }
    return false;
}

static void add_event(struct notes *notes, const struct process_event *event, bool chosen)
{
    if (event->available) {
        if (event->user_only)
            keyset_add(&notes->user_only, 0, event->name);
        return;
    }
    const struct key *reason =
        keyset_add(&notes->reasons, 0, event->reason ? event->reason : "no reason was recorded");
    if (reason->uses == 1)
        APPEND(notes->outages, notes->outage_count)->remedy =
            new_string("%s", event->remedy ? event->remedy : "");
    keyset_add(&notes->outages[reason->id].events, 0, event->name);
    if (chosen)
        keyset_add(&notes->chosen_in_vain, 0, event->name);
    if (chosen && event->reason)
        keyset_add(&notes->their_reasons, 0, event->reason);
}

static void add_coverage(struct notes *notes, const struct process *process,
                         const struct value counts[])
{
    for (uint32_t e = 0; e < process->event_count; e++) {
        if (!value_is_multiplexed(counts[e]))
            continue;
        if (!notes->estimated.count || counts[e].coverage < notes->lowest_coverage)
            notes->lowest_coverage = counts[e].coverage;
        keyset_add(&notes->estimated, 0, process->events[e].name);
    }
}

static void add_thread(struct notes *notes, const struct process *process,
                       const struct thread *thread)
{
    if (thread->problem)
        keyset_add(&notes->thread_problems, 0, thread->problem);
    notes->problem_threads += thread->problem ? thread->threads : 0;
    notes->unread_threads += process_complete(process) && thread->unread;
    notes->adopted_threads += thread->adopted;
    notes->found_threads += thread->found;
    notes->folded_threads += thread->folded ? thread->threads : 0;
    add_coverage(notes, process, thread->counts);
    for (uint32_t r = 0; r < thread->region_count; r++)
        add_coverage(notes, process, thread->regions[r].counts);
}

void notes_add(struct notes *notes, const struct process *process)
{
    const struct record_header *header = &process->header;
    notes->processes++;
    if (process->spawned && !notes->has_spawned) {
        notes->has_spawned = true;
        notes->first_spawned = header->rank - process->own_rank;
    }
    notes->unmatched_ends += header->unmatched_ends;
    notes->dropped_calls += header->dropped_calls;
    notes->dropped_threads += header->dropped_threads;
    notes->unsaved_bytes += header->unsaved_bytes;
    if (header->unsaved_bytes)
        keyset_add(&notes->unsaved_causes, 0, process_loss(process));
    for (uint32_t e = 0; e < process->event_count; e++)
        add_event(notes, &process->events[e], chose_events(process));
    for (uint32_t w = 0; w < process->warnings.count; w++)
        keyset_add(&notes->warnings, 0, process->warnings.items[w]);
    for (uint32_t i = 0; i < process->naming_problems.count; i++)
        keyset_add(&notes->naming_problems, 0, process->naming_problems.items[i]);
    if (why_constructs_are_unseen(process))
        keyset_add(&notes->unseen_openmp, 0, why_constructs_are_unseen(process));
    if (why_mpi_calls_are_unseen(process))
        keyset_add(&notes->unseen_mpi, 0, why_mpi_calls_are_unseen(process));
    for (uint32_t i = 0; i < process->end_count; i++)
        keyset_add_text(&notes->ends, "'%s' in %s", process->ends[i].region,
                        process->ends[i].caller);
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(notes, process, &process->threads[t]);
    if (process->state == PROCESS_KILLED || process->state == PROCESS_RUNNING) {
        notes->has_unseen_end |= process->state == PROCESS_KILLED && isnan(process->time);
        SCOPED_STRING name =
            new_string("%.40s (%s %d)", process_program(process), header->rank < 0 ? "pid" : "rank",
                       header->rank < 0 ? header->pid : header->rank);
        keyset_add(process->state == PROCESS_KILLED ? &notes->killed : &notes->running,
                   notes->processes, name);
    }
}
