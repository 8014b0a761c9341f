/* A run's programs, and where each thread ran, why, and what it counted. */

#include "tools/report/sections/sections.h"

/* Enough for one thread a CPU on a large node. */
enum { MOST_THREADS = 400, FEWEST_A_PROCESS = 16, MOST_PROGRAMS = 20 };

static int longest_first(const void *left, const void *right, void *programs)
{
    const struct total *a = &((const struct process_sums *)programs)[*(const uint32_t *)left].time;
    const struct total *b = &((const struct process_sums *)programs)[*(const uint32_t *)right].time;
    if (!isnan(total_max(a)) != !isnan(total_max(b)))
        return isnan(total_max(a)) ? -1 : 1;
    return ORDER(b->sum.number, a->sum.number);
}

static void write_programs(struct sheet *sheet, const struct results *results)
{
    const struct overview *overview = &results->overview;
    if (overview->all.processes <= 1 || shows_regions_only(results))
        return;
    const char *lack = overview->account.lacks.processes;
    const uint32_t count = overview->program_count;
    const uint32_t shown = report_limit(&results->report, count, MOST_PROGRAMS);
    uint32_t *order = sorted_positions(count, longest_first, overview->programs);
    IN_TABLE(sheet, .name = "programs", .title = "Programs", .keys = 1) {
        for (uint32_t i = 0; i < shown; i++)
            IN_ROW(sheet) {
                const struct process_sums *sums = &overview->programs[order[i]];
                put_text(sheet, overview->program_names.keys[order[i]]->text, .heading = "Program",
                         .least = 16);
                put_value(sheet, value_at_least((double)sums->processes, lack), QUANTITY_COUNT,
                          .heading = "Processes");
                put_value(sheet, value_at_least((double)sums->threads, lack), QUANTITY_COUNT,
                          .heading = "Threads");
                put_spread(sheet, &sums->time, "Wall", lack);
                put_event_totals(sheet, overview, &sums->counts, "sum");
                put_metric_totals(sheet, overview, &sums->counts, process_sums_elapsed(sums));
            }
        if (shown < count)
            put_note(sheet, NULL, "The %u longest of %u programs; --all lists every one.", shown,
                     count);
    }
}

const struct section programs_section = {FORMAT_TABLE, .write = write_programs};

typedef void thread_cells(struct sheet *sheet, const struct overview *overview,
                          const struct kept_process *kept, const struct thread *thread);

/* Returns how many threads got a row. */
static uint64_t write_rows(struct sheet *sheet, const struct results *results, thread_cells *put)
{
    const struct overview *overview = &results->overview;
    uint32_t most = UINT32_MAX;
    if (!results->report.all && overview->all.threads > MOST_THREADS)
        most = overview->all.processes > 2 ? FEWEST_A_PROCESS : MOST_THREADS / 4;
    uint64_t shown = 0;
    for (uint32_t p = 0; p < overview->kept_count; p++) {
        const struct kept_process *kept = &overview->kept[p];
        SCOPED_STRING process = process_label(overview, kept->process);
        for (uint32_t t = 0; t < kept->process->thread_count; t++) {
            const struct thread *thread = &kept->process->threads[t];
            if (t >= most && !thread->folded)
                continue;
            SCOPED_STRING label = thread->folded ? new_string("x%u", thread->threads)
                                                 : new_string("%u", thread->id.index);
            IN_ROW(sheet) {
                put_text(sheet, !t && overview->all.processes > 1 ? process : NULL,
                         .heading = "Process", .least = 18);
                put_text(sheet, label, .heading = "Thread");
                put(sheet, overview, kept, thread);
            }
            shown += thread->threads;
        }
    }
    return shown;
}

static void put_placement(struct sheet *sheet, const struct overview *overview,
                          const struct kept_process *kept, const struct thread *thread)
{
    (void)overview, (void)kept;
    SCOPED_STRING cpus = thread_cpus_text(thread);
    SCOPED_STRING why = thread_placement_text(thread);
    put_text(sheet, thread_kind_name(thread), .heading = "Kind", .least = 7);
    put_text(sheet, thread->origin, .heading = "Origin", .least = 12);
    put_id(sheet, thread->slot, .heading = "Slot");
    put_text(sheet, *cpus ? cpus : "n/a", .heading = "CPUs", .least = 24);
    put_text(sheet, why, .heading = "Why", .least = 36);
    put_text(sheet, thread->creator, .heading = "Created by", .least = 50);
}

static void put_totals(struct sheet *sheet, const struct overview *overview,
                       const struct kept_process *kept, const struct thread *thread)
{
    struct totals counts = {0};
    totals_add(&counts, kept->events, thread->counts, kept->process->event_count);
    SCOPED_STRING tid = new_string("%d", thread->tid);
    put_text(sheet, thread->folded ? "sum" : thread->tid > 0 ? tid : "n/a", .heading = "TID");
    put_text(sheet, thread->folded ? thread->origin : thread->name, .heading = "Name", .least = 10);
    put_seconds(sheet, thread->known_time, .heading = "Wall time");
    put_event_totals(sheet, overview, &counts, "");
    put_metric_totals(sheet, overview, &counts, thread->time);
    release(counts.by_event);
}

static void put_split(struct sheet *sheet, const struct overview *overview,
                      const struct kept_process *kept, const struct thread *thread)
{
    (void)overview;
    const double off_cpu = thread_off_cpu_time(kept->process, thread);
    const bool is_undivided = isnan(thread->waited.number) && !isnan(off_cpu);
    put_value(sheet, thread->user_time, QUANTITY_SECONDS, .heading = "User", .optional = true);
    put_value(sheet, thread->kernel_time, QUANTITY_SECONDS, .heading = "Kernel", .optional = true);
    put_value(sheet, thread->waited, QUANTITY_SECONDS, .heading = "Waiting", .optional = true);
    put_value(sheet, thread->blocked_time, QUANTITY_SECONDS, .heading = "Blocked",
              .optional = true);
    put_value(sheet, is_undivided ? value_of(off_cpu) : VALUE_MEANINGLESS, QUANTITY_SECONDS,
              .heading = "Waiting or blocked");
}

static void write_threads(struct sheet *sheet, const struct results *results)
{
    static const char *const sum_labels[] = {NULL, "sum", NULL, NULL, NULL};
    const struct overview *overview = &results->overview;
    const struct process_sums *all = &overview->all;
    if (shows_regions_only(results) || !all->processes)
        return;
    bool counted = false;
    for (uint32_t e = 0; e < overview->event_count; e++)
        counted |= overview->events[e].available;

    IN_TABLE(sheet, .title = "Placement", .keys = 2)
        write_rows(sheet, results, put_placement);
    IN_TABLE(sheet, .title = "Threads", .keys = 2) {
        const uint64_t shown = write_rows(sheet, results, put_totals);
        if ((counted || overview_has_metrics(overview)) &&
            all->threads + overview->shorts.commands > 1)
            IN_ROW(sheet) {
                for (size_t i = 0; i < COUNT_OF(sum_labels); i++)
                    put_text(sheet, sum_labels[i], .heading = "");
                put_event_totals(sheet, overview, &all->counts, "");
                put_metric_totals(sheet, overview, &all->counts, process_sums_elapsed(all));
            }
        if (overview->kept_count < all->processes)
            put_note(sheet, NULL, "Rows are for the %u busiest of %s.", overview->kept_count,
                     quantity_of(all->processes, "process", "processes").text);
        if (counted && overview->shorts.commands)
            put_note(sheet, NULL, "The sum includes the short commands.");
        if (shown < all->threads)
            put_note(sheet, NULL, "%s left out%s; --all lists every one.",
                     quantity_of(all->threads - shown, "thread is", "threads are").text,
                     counted ? ", but in the sum" : "");
    }
    IN_TABLE(sheet, .title = "Thread times", .keys = 2,
             .about = "on a CPU in user or kernel mode, waiting for a CPU, or blocked")
        write_rows(sheet, results, put_split);
}

const struct section threads_section = {FORMAT_TABLE, .write = write_threads};
