/* The formats that can hold several runs: the tables of CSV, and the list. One run at a time is in
 * memory. */
#include "tools/report/render/formats.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/profile_tables.h"
#include "tools/report/sections/sections.h"

typedef void run_writer(struct sheet *sheet, const struct results *results);

static uint32_t read_run(struct results *results, const struct report *report, uint32_t position)
{
    *results = (struct results){.report = *report};
    if (report->runs.count)
        results->report.run = &report->catalog->runs[report->runs.items[position]];
    overview_read(&results->overview, &results->report, NULL);
    report->catalog->failed |= results->overview.profile.is_damaged;
    return (uint32_t)overview_records(&results->overview);
}

static uint32_t write_each(struct sheet *sheet, const struct report *report, run_writer *write)
{
    uint32_t records = 0;
    for (uint32_t i = 0; i < report->runs.count; i++) {
        struct results results;
        SCOPED void *owner = new_owner();
        OWNED_BY(owner)
            records += read_run(&results, report, i);
        /* The table for people keeps its cells until it ends. */
        OWNED_BY(sheet->format == FORMAT_TABLE ? NULL : owner)
            write(sheet, &results);
        if (sheet->format == FORMAT_CSV)
            csv_end_run(sheet);
    }
    return records;
}

/* They come last, so that the others keep their places. */
static void outline_run_columns(struct sheet *sheet, const struct report *report)
{
    if (!report->runs.count)
        put_run_columns(sheet, report->run, &(struct run_size){0});
    for (uint32_t i = 0; i < report->runs.count; i++)
        put_run_columns(sheet, &report->catalog->runs[report->runs.items[i]],
                        &(struct run_size){0});
    csv_end_outline(sheet);
}

static uint32_t write_csv(struct report report, enum profile_detail detail, run_writer *write,
                          const char *columns)
{
    struct sheet sheet = csv_sheet(report.out, columns);
    if (report.runs.count > 1) {
        report.detail = PROFILE_UNREAD;
        write_each(&sheet, &report, write);
        outline_run_columns(&sheet, &report);
        report.detail = detail;
        return write_each(&sheet, &report, write);
    }
    struct results results;
    report.detail = detail;
    const uint32_t records = read_run(&results, &report, 0);
    write(&sheet, &results);
    outline_run_columns(&sheet, &report);
    write(&sheet, &results);
    return records;
}

static void begin_lines(struct sheet *sheet, const struct results *results)
{
    if (!sheet->outline)
        put_run_columns(sheet, results->report.run, &results->overview.size);
}

static void write_lines(struct sheet *sheet, const struct results *results)
{
    begin_lines(sheet, results);
    sections_write(sheet, results);
}

uint32_t report_csv(const struct report *report)
{
    return write_csv(*report, PROFILE_UNREAD, write_lines,
                     "run,host,pid,rank,program,complete,thread,tid,threads,kind,origin,placement,"
                     "slot,cpus,scope,region,region_kind,path,calls,open,time,self_time,min,max");
}

static void write_sample_lines(struct sheet *sheet, const struct results *results)
{
    begin_lines(sheet, results);
    write_all_samples(sheet, results);
    if (!sheet->outline)
        tell_lacking_records(&results->overview);
}

uint32_t report_samples(const struct report *report)
{
    return write_csv(
        *report, PROFILE_UNREAD, write_sample_lines,
        "run,host,pid,rank,thread,start,end,scope,region,path,calls,open,time,cpu,cpu_time");
}

static void write_function_lines(struct sheet *sheet, const struct results *results)
{
    begin_lines(sheet, results);
    if (!sheet->outline && profile_can_be_exported(results))
        write_function_rows(sheet, results);
}

uint32_t report_functions(const struct report *report)
{
    return write_csv(
        *report, PROFILE_WHOLE, write_function_lines,
        "run,scope,name,object,file,line,samples,self_time,time,file_path,object_path");
}

static void write_listed(struct sheet *sheet, const struct results *results)
{
    if (overview_records(&results->overview))
        put_listed_run(sheet, &results->report, &results->overview);
}

static uint32_t write_list(struct sheet *sheet, struct report report)
{
    report.detail = PROFILE_UNREAD;
    return write_each(sheet, &report, write_listed);
}

uint32_t list_table(const struct report *report)
{
    struct sheet sheet = text_sheet(FORMAT_TABLE, report->out, report->width);
    uint32_t records = 0;
    IN_TABLE(&sheet, .title = "Runs, the latest last", .keys = 1)
        records = write_list(&sheet, *report);
    return records;
}

uint32_t list_json(const struct report *report)
{
    struct json json = {.out = report->out};
    struct sheet sheet = json_sheet(&json);
    uint32_t records = 0;
    IN_ROW(&sheet) {
        put_id(&sheet, JSON_SCHEMA, .name = "schema");
        IN_TABLE(&sheet, .name = "runs")
            records = write_list(&sheet, *report);
    }
    return records;
}

uint32_t list_csv(const struct report *report)
{
    struct sheet sheet =
        csv_sheet(report->out, "run,scope,start,command,processes,time,cpu_time,exit_status,signal,"
                               "failure,peak_bytes,read_bytes,written_bytes");
    outline_run_columns(&sheet, report);
    return write_list(&sheet, *report);
}
