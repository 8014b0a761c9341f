#include "tools/report/findings/notes.h"

#include <math.h>
#include <stdlib.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/lib/quantity.h"

enum { LONGEST_LIST = 8 };

static void add_event(struct notes *notes, const struct process_event *event)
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
}

static void add_coverage(struct notes *notes, const struct count *counts, uint32_t events)
{
    for (uint32_t e = 0; e < events; e++) {
        if (counts[e].coverage >= 1 || isnan(counts[e].value))
            continue;
        if (!notes->estimates || counts[e].coverage < notes->lowest_coverage)
            notes->lowest_coverage = counts[e].coverage;
        notes->estimates = true;
    }
}

static void add_thread(struct notes *notes, const struct process *process,
                       const struct thread *thread)
{
    if (thread->problem)
        keyset_add(&notes->thread_problems, 0, thread->problem);
    notes->unread_threads += process_complete(process) && isnan(thread->time) && !thread->found;
    notes->adopted_threads += thread->adopted;
    notes->found_threads += thread->found;
    notes->folded_threads += thread->folded ? thread->threads : 0;
    add_coverage(notes, thread->counts, process->event_count);
    for (uint32_t r = 0; r < thread->region_count; r++)
        add_coverage(notes, thread->regions[r].counts, process->event_count);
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
    for (uint32_t e = 0; e < process->event_count; e++)
        add_event(notes, &process->events[e]);
    for (uint32_t w = 0; w < process->warnings.count; w++)
        keyset_add(&notes->warnings, 0, process->warnings.items[w]);
    for (uint32_t i = 0; i < process->naming_problems.count; i++)
        keyset_add(&notes->naming_problems, 0, process->naming_problems.items[i]);
    for (uint32_t i = 0; i < process->end_count; i++) {
        SCOPED_STRING end =
            new_string("'%s' in %s", process->ends[i].region, process->ends[i].caller);
        keyset_add(&notes->ends, 0, end);
    }
    for (uint32_t t = 0; t < process->thread_count; t++)
        add_thread(notes, process, &process->threads[t]);
    if (!process_complete(process)) {
        SCOPED_STRING name =
            new_string("%.40s (%s %d)", process_program(process), header->rank < 0 ? "pid" : "rank",
                       header->rank < 0 ? header->pid : header->rank);
        keyset_add(process->state == PROCESS_KILLED ? &notes->killed : &notes->running,
                   notes->processes, name);
    }
}

#define NOTE(label, ...) display_paragraph(out, style.width, "  " label, __VA_ARGS__)
#define BLANK "             "

static void print_outages(const struct notes *notes, FILE *out, struct notes_style style)
{
    for (uint32_t i = 0; i < notes->outage_count; i++) {
        const struct outage *outage = &notes->outages[i];
        SCOPED_STRING names = keyset_joined(&outage->events, UINT32_MAX);
        const uint64_t processes = outage->events.keys[0]->uses;
        SCOPED_STRING share =
            new_string(" (in %s of %s)", quantity_count((double)processes).text,
                       quantity_of(notes->processes, "process", "processes").text);
        NOTE("Unavailable  ", "%s%s: %s", names, processes < notes->processes ? share : "",
             notes->reasons.keys[i]->text);
        if (*outage->remedy && !style.brief)
            NOTE(BLANK, "Remedy: %s", outage->remedy);
    }
    for (uint32_t i = 0; i < notes->thread_problems.count; i++) {
        const struct key *problem = notes->thread_problems.keys[i];
        NOTE("Unavailable  ", "some counts of %s: %s",
             quantity_of(problem->uses, "thread", "threads").text, problem->text);
    }
}

static void print_incomplete(const struct notes *notes, FILE *out, struct notes_style style)
{
    SCOPED_STRING killed = keyset_joined(&notes->killed, style.all ? UINT32_MAX : LONGEST_LIST);
    SCOPED_STRING running = keyset_joined(&notes->running, style.all ? UINT32_MAX : LONGEST_LIST);
    if (*killed)
        NOTE("Incomplete   ",
             "%s: killed or crashed. Finished calls are kept; threads that were alive have no "
             "totals.",
             killed);
    if (*running)
        NOTE("Incomplete   ",
             "%s: still running. Finished calls are shown; a thread gets its totals when it ends.",
             running);
}

static void print_losses(const struct notes *notes, FILE *out, struct notes_style style)
{
    if (notes->dropped_calls)
        NOTE("Dropped      ", "%s, made beyond a limit or inside another marker",
             quantity_of(notes->dropped_calls, "region call", "region calls").text);
    if (notes->dropped_threads)
        NOTE("Dropped      ", "%s that ran unmeasured, which no sum includes",
             quantity_of(notes->dropped_threads, "thread", "threads").text);
    if (notes->unsaved_bytes)
        NOTE("Dropped      ",
             "%s of threads and regions, as a record could not grow; make room in the result "
             "directory",
             quantity_of(notes->unsaved_bytes, "byte", "bytes").text);
    SCOPED_STRING ends = keyset_joined(&notes->ends, style.all ? UINT32_MAX : LONGEST_LIST);
    if (notes->unmatched_ends)
        NOTE("Ignored      ", "%s without a matching begin%s%s",
             quantity_of(notes->unmatched_ends, "region end", "region ends").text,
             *ends ? ": " : "; PERFRT_STACKS=1 shows where", ends);
    if (notes->estimates)
        NOTE("Estimates    ",
             "~ marks counts that shared the hardware and were scaled up, from as little as "
             "%.1f%% of the time. Count fewer events for exact values.",
             100 * notes->lowest_coverage);
}

static void print_warnings(const struct notes *notes, FILE *out, struct notes_style style)
{
    const struct keyset *warnings = &notes->warnings;
    const uint32_t most = style.all ? UINT32_MAX : LONGEST_LIST;
    for (uint32_t i = 0; i < warnings->count && i < most; i++) {
        const struct key *warning = warnings->keys[i];
        if (warning->uses == 1)
            NOTE("Warning      ", "%s", warning->text);
        else
            NOTE("Warning      ", "%s (%s)", warning->text,
                 quantity_of(warning->uses, "time", "times").text);
    }
    if (warnings->count > most)
        NOTE(BLANK, "and %u more, which --all lists", warnings->count - most);
}

static void print_caveats(const struct notes *notes, FILE *out, struct notes_style style)
{
    SCOPED_STRING user_only = keyset_joined(&notes->user_only, UINT32_MAX);
    if (*user_only)
        NOTE("User mode    ", "%s: what happens in the kernel is not counted", user_only);
    for (uint32_t i = 0; i < notes->naming_problems.count; i++)
        NOTE("No lines     ", "%s", notes->naming_problems.keys[i]->text);
    if (notes->has_spawned)
        NOTE("Spawned      ",
             "ranks from %d on came from MPI_Comm_spawn, and count from 0 in the program",
             notes->first_spawned);
    if (notes->adopted_threads)
        NOTE("Threads      ", "%s measured from the first marker on, not from the start",
             quantity_of(notes->adopted_threads, "thread", "threads").text);
    if (notes->found_threads)
        NOTE("Threads      ", "%s first seen as the process ended, so without wall time",
             quantity_of(notes->found_threads, "thread", "threads").text);
    if (notes->unread_threads)
        NOTE("Threads      ", "%s could not be read as the process ended",
             quantity_of(notes->unread_threads, "thread", "threads").text);
    if (notes->folded_threads)
        NOTE("Threads      ",
             "%s summed by origin, in rows such as \"x100\"; the spread among them is unknown",
             quantity_of(notes->folded_threads, "thread", "threads").text);
}

void notes_print(const struct notes *notes, FILE *out, struct notes_style style)
{
    print_incomplete(notes, out, style);
    print_outages(notes, out, style);
    print_losses(notes, out, style);
    /* A summary follows the run itself, which has just printed its warnings. */
    if (!style.brief) {
        print_warnings(notes, out, style);
        print_caveats(notes, out, style);
    }
}

void notes_free(struct notes *notes)
{
    for (uint32_t i = 0; i < notes->outage_count; i++) {
        free(notes->outages[i].remedy);
        keyset_free(&notes->outages[i].events);
    }
    free(notes->outages);
    keyset_free(&notes->reasons);
    keyset_free(&notes->warnings);
    keyset_free(&notes->thread_problems);
    keyset_free(&notes->user_only);
    keyset_free(&notes->naming_problems);
    keyset_free(&notes->ends);
    keyset_free(&notes->killed);
    keyset_free(&notes->running);
}
