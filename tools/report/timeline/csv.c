/* The samples as CSV: a row for each interval of a thread, and for each region that was active. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/memory.h"
#include "tools/report/csv.h"
#include "tools/report/timeline/formats.h"
#include "tools/report/timeline/timeline.h"

struct sample_table {
    const struct report *report;
    struct keyset events, problems;
    int32_t *event_in_column; /* of the process at hand, or -1 */
    double offset;            /* from the run's start to that process's */
    bool exists;
};

static void put_number(FILE *out, double value)
{
    if (isfinite(value))
        fprintf(out, value == floor(value) ? "%.0f" : "%.15g", value);
    fputc(',', out);
}

static void start_row(const struct sample_table *table, const struct timeline_interval *interval)
{
    const struct process *process = interval->process;
    FILE *out = table->report->out;
    csv_put_cell(out, table->report->run->name, ",");
    csv_put_cell(out, process->host, ",");
    put_number(out, process->header.pid);
    put_number(out, process->header.rank < 0 ? NAN : (double)process->header.rank);
    put_number(out, interval->thread->index);
    fprintf(out, "%.9f,%.9f,", table->offset + interval->start, table->offset + interval->end);
}

static void write_thread_row(const struct sample_table *table,
                             const struct timeline_interval *interval)
{
    FILE *out = table->report->out;
    struct builder estimates = {0};
    start_row(table, interval);
    fputs("thread,,,,,,", out);
    put_number(out, interval->cpu < 0 ? NAN : (double)interval->cpu);
    put_number(out, interval->cpu_time);
    for (uint32_t c = 0; c < table->events.count; c++) {
        const int32_t event = table->event_in_column[c];
        const struct count count = event < 0 ? (struct count){NAN, 1} : interval->counts[event];
        put_number(out, count.value);
        csv_note_estimate(&estimates, table->events.keys[c]->text, count);
    }
    SCOPED_STRING coverage = estimates.stream ? builder_finish(&estimates) : NULL;
    csv_put_cell(out, coverage, "\r\n");
}

static void write_interval(void *context, const struct timeline_interval *interval)
{
    const struct sample_table *table = context;
    FILE *out = table->report->out;
    write_thread_row(table, interval);
    for (uint32_t r = 0; r < interval->region_count; r++) {
        const struct timeline_progress *progress = &interval->regions[r];
        start_row(table, interval);
        fputs("region,", out);
        csv_put_cell(out, progress->region->name, ",");
        csv_put_path(out, interval->thread, progress->region);
        fprintf(out, "%" PRIu64 ",%s,", progress->calls, progress->open ? "true" : "false");
        put_number(out, progress->time);
        for (uint32_t c = 0; c < 2 + table->events.count; c++)
            fputc(',', out);
        fputs("\r\n", out);
    }
}

static void write_process(void *context, struct process *process)
{
    struct sample_table *table = context;
    for (uint32_t c = 0; c < table->events.count; c++) {
        table->event_in_column[c] = -1;
        for (uint32_t e = 0; e < process->event_count; e++)
            if (!strcmp(process->events[e].name, table->events.keys[c]->text))
                table->event_in_column[c] = (int32_t)e;
    }
    table->offset =
        (double)(process->header.start_unix_ns - table->report->run->start_unix_ns) / 1e9;
    table->exists |= timeline_exists(process);
    timeline_read(process, write_interval, table, &table->problems);
    process_free(process);
}

static void collect_events(void *context, struct process *process)
{
    for (uint32_t e = 0; e < process->event_count; e++)
        keyset_add(context, 0, process->events[e].name);
    process_free(process);
}

uint32_t report_samples(const struct report *report)
{
    struct sample_table table = {.report = report};
    catalog_read(report->catalog, report->run, collect_events, &table.events);
    table.event_in_column = new_array(table.events.count, sizeof *table.event_in_column);

    fputs("run,host,pid,rank,thread,start,end,scope,region,path,calls,open,time,cpu,cpu_time,",
          report->out);
    for (uint32_t c = 0; c < table.events.count; c++)
        csv_put_cell(report->out, table.events.keys[c]->text, ",");
    fputs("coverage\r\n", report->out);
    const uint32_t processes = catalog_read(report->catalog, report->run, write_process, &table);
    timeline_tell(&table.problems, table.exists);
    keyset_free(&table.events);
    free(table.event_in_column);
    return processes;
}
