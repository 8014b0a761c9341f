/* Where each thread ran and why, and what it counted. */
#include <stdlib.h>

#include "tools/lib/memory.h"
#include "tools/report/table/view_metrics.h"
#include "tools/report/table/views.h"

/* Enough for one thread a CPU on a large node. */
enum { MOST_THREADS = 400, FEWEST_A_PROCESS = 16 };

struct thread_rows {
    const struct overview *overview;
    uint32_t most; /* of one process */
    struct grid grid;
};

typedef void put_row(struct thread_rows *rows, const struct kept_process *kept,
                     const struct thread *thread);

static void start_grid(struct thread_rows *rows)
{
    rows->grid = (struct grid){.keys = 2};
    grid_text_column(&rows->grid, "Process", 18);
    grid_number_column(&rows->grid, "", "Thread");
}

static void put_process(struct thread_rows *rows, const struct process *process)
{
    const bool hosts = rows->overview->hosts.count > 1 && process->host;
    if (process->header.rank >= 0)
        grid_format(&rows->grid, "rank %d%s%s", process->header.rank, hosts ? " " : "",
                    hosts ? process->host : "");
    else
        grid_format(&rows->grid, "%s %s%s%d", process_program(process), hosts ? process->host : "",
                    hosts ? ":" : "", process->header.pid);
}

/* Returns how many threads got a row. */
static uint64_t put_rows(struct thread_rows *rows, put_row *put)
{
    const struct overview *overview = rows->overview;
    uint64_t shown = 0;
    for (uint32_t p = 0; p < overview->kept_count; p++) {
        const struct kept_process *kept = &overview->kept[p];
        for (uint32_t t = 0; t < kept->process->thread_count; t++) {
            const struct thread *thread = &kept->process->threads[t];
            if (t >= rows->most && !thread->folded)
                continue;
            if (t == 0 && overview->all.processes > 1)
                put_process(rows, kept->process);
            else
                grid_put(&rows->grid, NULL);
            grid_format(&rows->grid, "%s%u", thread->folded ? "x" : "",
                        thread->folded ? thread->threads : thread->index);
            put(rows, kept, thread);
            shown += thread->threads;
        }
    }
    return shown;
}

static void put_placement(struct thread_rows *rows, const struct kept_process *kept,
                          const struct thread *thread)
{
    (void)kept;
    struct grid *grid = &rows->grid;
    SCOPED_STRING cpus = thread_cpus_text(thread);
    grid_put(grid, thread_kind_name(thread));
    grid_put(grid, thread->origin);
    if (thread->slot >= 0)
        grid_format(grid, "%d", thread->slot);
    else
        grid_put(grid, NULL);
    grid_put(grid, *cpus ? cpus : "n/a");
    grid_format(grid, "%s: %s", thread_placement_word(thread), thread_reason_text(thread));
    grid_put(grid, thread->creator);
}

static void put_counts(struct thread_rows *rows, const struct kept_process *kept,
                       const struct thread *thread)
{
    struct totals counts = {0};
    totals_add(&counts, kept->events, thread->counts, kept->process->event_count);
    if (thread->folded || thread->tid <= 0)
        grid_put(&rows->grid, thread->folded ? "sum" : "n/a");
    else
        grid_format(&rows->grid, "%d", thread->tid);
    grid_put(&rows->grid, thread->folded ? thread->origin : thread->name);
    grid_put(&rows->grid, quantity_time(thread->time).text);
    view_event_cells(&rows->grid, rows->overview, &counts);
    struct total time = {0};
    total_add(&time, thread->time);
    view_metric_cells(&rows->grid, rows->overview, &counts, &time);
    free(counts.by_event);
}

static void print_placement(const struct report *report, struct thread_rows *rows)
{
    start_grid(rows);
    grid_text_column(&rows->grid, "Kind", 7);
    grid_text_column(&rows->grid, "Origin", 12);
    grid_number_column(&rows->grid, "", "Slot");
    grid_text_column(&rows->grid, "CPUs", 24);
    grid_text_column(&rows->grid, "Why", 36);
    grid_text_column(&rows->grid, "Created by", 50);
    put_rows(rows, put_placement);
    grid_finish(&rows->grid, report->out, report->width, "Placement");
}

static void print_counts(const struct report *report, struct thread_rows *rows)
{
    const struct overview *overview = rows->overview;
    struct grid *grid = &rows->grid;
    start_grid(rows);
    grid_number_column(grid, "", "TID");
    grid_text_column(grid, "Name", 10);
    grid_number_column(grid, "", "Wall time");
    view_event_columns(grid, overview, "");
    view_metric_columns(grid, overview);
    const uint64_t shown = put_rows(rows, put_counts);

    bool counted = false;
    for (uint32_t e = 0; e < overview->event_count; e++)
        counted |= overview->events[e].available;
    if ((counted || view_has_metrics(overview)) && overview->all.threads > 1) {
        const char *const labels[] = {NULL, "sum", NULL, NULL, NULL};
        for (size_t i = 0; i < COUNT_OF(labels); i++)
            grid_put(grid, labels[i]);
        view_event_cells(grid, overview, &overview->all.counts);
        view_metric_cells(grid, overview, &overview->all.counts, &overview->all.thread_time);
    }
    grid_finish(grid, report->out, report->width, "Threads");

    if (overview->kept_count < overview->all.processes)
        fprintf(report->out, "  Rows are for the %u busiest of %s.\n", overview->kept_count,
                quantity_of(overview->all.processes, "process", "processes").text);
    if (shown < overview->all.threads)
        fprintf(report->out, "  %s left out%s; --all lists every one.\n",
                quantity_of(overview->all.threads - shown, "thread is", "threads are").text,
                counted ? ", but in the sum" : "");
}

void view_threads(const struct report *report, const struct overview *overview)
{
    struct thread_rows rows = {.overview = overview, .most = UINT32_MAX};
    if (!report->all && overview->all.threads > MOST_THREADS)
        rows.most = overview->all.processes > 2 ? FEWEST_A_PROCESS : MOST_THREADS / 4;
    print_placement(report, &rows);
    print_counts(report, &rows);
}
