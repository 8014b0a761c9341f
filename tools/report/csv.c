/* CSV: a row for each thread and each of its regions, and a column for each event and metric. */
#include "tools/report/csv.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/node/formats.h"
#include "tools/report/read/metrics.h"
#include "tools/report/report.h"

struct csv_writer {
    const struct report *report;
    struct keyset events;
    struct metric_set metrics;
    struct node_results node;
};

static void put_text(FILE *out, const char *text)
{
    csv_put_cell(out, text, ",");
}

static void put_real(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, "%.15g", value);
    fputc(',', out);
}

/* Empty if negative, which is how a record says "none". */
static void put_whole(FILE *out, double value)
{
    if (value >= 0)
        fprintf(out, "%.0f", value);
    fputc(',', out);
}

static void put_flag(FILE *out, bool flag)
{
    fputs(flag ? "true," : "false,", out);
}

void csv_note_estimate(struct builder *estimates, const char *name, struct count count)
{
    if (count.coverage >= 1 || isnan(count.value))
        return;
    const char *separator = estimates->stream ? "; " : "";
    fprintf(estimates->stream ? estimates->stream : builder_start(estimates), "%s%s %.1f%%",
            separator, name, 100 * count.coverage);
}

/* `event_in_column` holds the process's event for each column, or null. Ends the row. */
static void put_counts(const struct csv_writer *writer, const struct process *process,
                       const struct process_event *const event_in_column[],
                       const struct count *counts, double time)
{
    FILE *out = writer->report->out;
    struct builder estimates = {0};
    for (uint32_t c = 0; c < writer->events.count; c++) {
        const struct process_event *event = event_in_column[c];
        const struct count count = event ? counts[event - process->events] : (struct count){NAN, 1};
        if (event && event->scale == 1)
            put_whole(out, count.value);
        else
            put_real(out, count.value);
        csv_note_estimate(&estimates, writer->events.keys[c]->text, count);
    }
    for (uint32_t m = 0; m < writer->metrics.count; m++) {
        const struct metric *metric = &writer->metrics.items[m];
        const struct count result = metric_of_counts(metric, process, counts, time);
        put_real(out, result.value);
        csv_note_estimate(&estimates, metric->key, result);
    }
    node_csv_blanks(out, &writer->node);
    SCOPED_STRING coverage = estimates.stream ? builder_finish(&estimates) : NULL;
    csv_put_cell(out, coverage, "\r\n");
}

/* The cells that all rows of a thread begin with. */
static char *thread_cells(const struct report *report, const struct process *process,
                          const struct thread *thread)
{
    struct builder cells;
    FILE *out = builder_start(&cells);
    SCOPED_STRING cpus = thread_cpus_text(thread);
    put_text(out, report->run->name);
    put_text(out, process->host);
    put_whole(out, process->header.pid);
    put_whole(out, process->header.rank);
    put_text(out, process_program(process));
    put_flag(out, process_complete(process));
    put_whole(out, thread->index);
    put_whole(out, thread->tid > 0 ? thread->tid : -1);
    put_whole(out, thread->threads);
    put_text(out, thread_kind_name(thread));
    put_text(out, thread->origin);
    put_text(out, thread_placement_name(thread));
    put_whole(out, thread->slot);
    put_text(out, cpus);
    return builder_finish(&cells);
}

void csv_put_path(FILE *out, const struct thread *thread, const struct region *region)
{
    SCOPED_STRING path = region_path_text(thread, region);
    put_text(out, path);
}

static void write_thread(const struct csv_writer *writer, const struct process *process,
                         const struct process_event *const event_in_column[],
                         const struct thread *thread)
{
    FILE *out = writer->report->out;
    SCOPED_STRING start = thread_cells(writer->report, process, thread);
    fprintf(out, "%sthread,,,,,,", start);
    put_real(out, thread->time);
    fputs(",,,", out);
    put_counts(writer, process, event_in_column, thread->counts, thread->time);

    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        fprintf(out, "%sregion,", start);
        put_text(out, region->name);
        put_text(out, region_kind_name(region));
        csv_put_path(out, thread, region);
        fprintf(out, "%" PRIu64 ",", region->calls);
        put_flag(out, region->open);
        put_real(out, region->time);
        put_real(out, region->self_time);
        put_real(out, region->min);
        put_real(out, region->max);
        put_counts(writer, process, event_in_column, region->counts, region->time);
    }
}

static void write_process(void *context, struct process *process)
{
    struct csv_writer *writer = context;
    metrics_bind_to_process(&writer->metrics, process);
    const struct process_event **event_in_column = new_array(writer->events.count, sizeof(void *));
    for (uint32_t c = 0; c < writer->events.count; c++)
        for (uint32_t e = 0; e < process->event_count; e++)
            if (strcmp(process->events[e].name, writer->events.keys[c]->text) == 0)
                event_in_column[c] = &process->events[e];
    for (uint32_t t = 0; t < process->thread_count; t++)
        write_thread(writer, process, event_in_column, &process->threads[t]);
    free(event_in_column);
    process_free(process);
}

static void collect_events(void *context, struct process *process)
{
    struct csv_writer *writer = context;
    for (uint32_t e = 0; e < process->event_count; e++)
        keyset_add(&writer->events, 0, process->events[e].name);
    metrics_add(&writer->metrics, process);
    process_free(process);
}

/* The brackets, even empty ones, keep a metric called "time" or "cycles" apart from that column. */
void csv_put_metric_heading(FILE *out, const struct metric *metric)
{
    SCOPED_STRING unit = new_string(" [%s]", metric->unit);
    SCOPED_STRING heading = new_string("%s%s", metric->key, strstr(metric->key, unit) ? "" : unit);
    put_text(out, heading);
}

uint32_t report_csv(const struct report *report)
{
    /* Processes may count different events, and the header must name them all. */
    struct csv_writer writer = {.report = report};
    catalog_read(report->catalog, report->run, collect_events, &writer);
    metrics_bind_to_names(&writer.metrics, &writer.events);

    fputs("run,host,pid,rank,program,complete,thread,tid,threads,kind,origin,placement,slot,cpus,"
          "scope,region,region_kind,path,calls,open,time,self_time,min,max,",
          report->out);
    for (uint32_t c = 0; c < writer.events.count; c++)
        put_text(report->out, writer.events.keys[c]->text);
    for (uint32_t m = 0; m < writer.metrics.count; m++)
        csv_put_metric_heading(report->out, &writer.metrics.items[m]);
    node_results_read(&writer.node, report);
    node_csv_headings(report->out, &writer.node);
    csv_put_cell(report->out, "coverage", "\r\n");

    const uint32_t processes = catalog_read(report->catalog, report->run, write_process, &writer);
    node_csv_rows(report, &writer.node, writer.events.count + writer.metrics.count);
    node_results_free(&writer.node);
    keyset_free(&writer.events);
    metrics_free(&writer.metrics);
    return processes;
}
