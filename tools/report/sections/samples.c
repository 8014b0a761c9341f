/* A timeline: a row for each interval of a thread, and within it for each active region. */
#include "tools/report/read/timeline.h"
#include "tools/report/sections/sections.h"

struct listing {
    struct sheet *sheet;
    const struct process *process;
    double offset; /* from the run's start to the process's, as CSV has no other place for that */
};

static void put_progress(struct sheet *sheet, const struct thread *thread,
                         const struct timeline_progress *progress)
{
    SCOPED_STRING path = region_path_text(thread, progress->region);
    put_scope(sheet, "region");
    put_id(sheet, progress->region - thread->regions, .name = "region");
    put_text(sheet, progress->region->name, .name = "name", .csv = "region");
    put_text(sheet, path, .csv = "path");
    put_count(sheet, progress->calls, .name = "calls");
    put_time(sheet, progress->time, .name = "time");
    put_flag(sheet, progress->open, .name = "open");
}

static void put_span(const struct listing *listing, double from, double to)
{
    SCOPED_STRING start = new_string("%.9f", listing->offset + from);
    SCOPED_STRING end = new_string("%.9f", listing->offset + to);
    put_time(listing->sheet, from, .name = "start");
    put_time(listing->sheet, to, .name = "end");
    put_text(listing->sheet, start, .csv = "start");
    put_text(listing->sheet, end, .csv = "end");
}

static void put_bytes(struct sheet *sheet, double bytes, const char *name)
{
    put_value(sheet, value_of(bytes), QUANTITY_BYTES, .name = name, .csv = name);
}

static void write_resources(void *context, const struct resources_interval *interval)
{
    const struct listing *listing = context;
    struct sheet *sheet = listing->sheet;
    IN_ROW(sheet) {
        put_text(sheet, listing->process->host, .csv = "host");
        put_id(sheet, listing->process->header.pid, .csv = "pid");
        put_id(sheet, listing->process->header.rank, .csv = "rank");
        put_span(listing, interval->start, interval->end);
        put_scope(sheet, "process");
        put_bytes(sheet, interval->resident_bytes, "resident_bytes");
        put_bytes(sheet, interval->read_bytes, "read_bytes");
        put_bytes(sheet, interval->written_bytes, "written_bytes");
    }
}

static void write_host(void *context, const struct host_interval *interval)
{
    const struct listing *listing = context;
    struct sheet *sheet = listing->sheet;
    IN_ROW(sheet) {
        put_text(sheet, interval->host, .name = "host");
        put_span(listing, interval->start, interval->end);
        put_scope(sheet, "host");
        put_bytes(sheet, interval->resident_bytes, "resident_bytes");
        put_bytes(sheet, interval->used_bytes, "used_bytes");
        put_bytes(sheet, interval->limit_bytes, "limit_bytes");
    }
}

void write_host_samples(struct sheet *sheet, const struct report *report)
{
    IN_TABLE(sheet, .name = "host_samples")
        timeline_read_hosts(report->catalog, report->run, write_host,
                            &(struct listing){.sheet = sheet});
}

static void write_interval(void *context, const struct timeline_interval *interval)
{
    const struct listing *listing = context;
    const struct process *process = interval->process;
    struct sheet *sheet = listing->sheet;
    IN_ROW(sheet) {
        put_text(sheet, process->host, .name = "host");
        put_id(sheet, process->header.pid, .csv = "pid");
        put_id(sheet, process->header.rank, .name = "rank");
        put_id(sheet, interval->thread->id.index, .name = "thread");
        put_span(listing, interval->start, interval->end);
        put_scope(sheet, "thread");
        put_id(sheet, interval->cpu, .name = "cpu");
        put_time(sheet, interval->cpu_time, .name = "cpu_time");
        IN_GROUP(sheet, .name = "counts")
            for (uint32_t e = 0; e < process->event_count; e++)
                put_value(sheet, interval->counts[e], QUANTITY_COUNT,
                          .name = process->events[e].name, .csv = process->events[e].name);
        put_cell(sheet, .type = CELL_COVERAGE, .name = "coverage");
        IN_TABLE(sheet, .name = "regions")
            for (uint32_t r = 0; r < interval->region_count; r++)
                IN_ROW(sheet)
                    put_progress(sheet, interval->thread, &interval->regions[r]);
    }
}

void write_samples(struct sheet *sheet, const struct report *report, const struct process *process,
                   struct keyset *problems)
{
    struct listing listing = {
        sheet, process, (double)(process->header.start_unix_ns - report->run->start_unix_ns) / 1e9};
    IN_TABLE(sheet, .name = "samples")
        timeline_read(process, write_interval, &listing, problems);
    IN_TABLE(sheet, .name = "resource_samples")
        timeline_read_resources(process, write_resources, &listing);
}

struct run_listing {
    struct sheet *sheet;
    const struct report *report;
    struct keyset problems;
    bool exists;
};

static void write_process(void *context, struct process *process)
{
    struct run_listing *listing = context;
    listing->exists |= timeline_exists(process);
    write_samples(listing->sheet, listing->report, process, &listing->problems);
}

void write_all_samples(struct sheet *sheet, const struct results *results)
{
    struct run_listing listing = {.sheet = sheet, .report = &results->report};
    if (sheet->outline) {
        static const char *const sizes[] = {"resident_bytes", "read_bytes", "written_bytes",
                                            "used_bytes", "limit_bytes"};
        put_count_columns(sheet, &results->overview);
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            put_bytes(sheet, NAN, sizes[i]);
        return;
    }
    catalog_read(results->report.catalog, results->report.run, write_process, &listing);
    write_host_samples(sheet, &results->report);
    timeline_tell(&listing.problems, listing.exists);
}
