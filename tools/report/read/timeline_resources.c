/* A process's memory and bytes over time, and a host's memory. */
#include "tools/report/read/timeline.h"
#include "tools/report/read/timeline_file.h"

struct flow {
    struct value total;
    double sum; /* of the intervals so far; NAN once a reading was unknown */
};

static double size_or_unknown(double bytes)
{
    return bytes >= 0 && bytes < 0x1p63 ? floor(bytes) : NAN;
}

static double flow_up_to(struct flow *flow, double reading)
{
    const double earlier = flow->sum, most = value_whole(flow->total);
    reading = size_or_unknown(reading);
    reading = reading > most ? most : reading;
    flow->sum = reading < earlier ? earlier : reading;
    return flow->sum - earlier;
}

static double rest_of(const struct flow *flow)
{
    return value_whole(flow->total) - flow->sum;
}

void timeline_read_resources(const struct process *process, resources_visitor *visit, void *context)
{
    struct timeline_file file;
    struct flow read = {tally_of(&process->tallies, "io.read_bytes", NULL), 0};
    struct flow written = {tally_of(&process->tallies, "io.written_bytes", NULL), 0};
    if (!timeline_exists(process))
        return;
    timeline_file_open(&file, process, &(struct problem){0});
    double at = 0;
    for (const struct timeline_row *row; (row = timeline_file_next(&file));) {
        const struct timeline_resources *sample = (const void *)row;
        const double end = row->type == TIMELINE_RESOURCES ? (double)sample->ns / 1e9 : 0;
        if (end <= at || end >= process->time)
            continue;
        visit(context,
              &(struct resources_interval){at, end, size_or_unknown(sample->resident_bytes),
                                           flow_up_to(&read, sample->read_bytes),
                                           flow_up_to(&written, sample->written_bytes)});
        at = end;
    }
    if (file.stream)
        fclose(file.stream);
    /* A record without these tallies is from before they were measured. */
    if (process->time > at && (at > 0 || !read.total.meaningless))
        visit(context, &(struct resources_interval){at, process->time, NAN, rest_of(&read),
                                                    rest_of(&written)});
}

struct host_reading {
    const struct catalog_run *run;
    host_visitor *visit;
    void *context;
};

static void read_host(void *context, struct process *account)
{
    const struct host_reading *reading = context;
    struct timeline_file file;
    if (!(account->header.flags & RECORD_OF_HOST) ||
        !timeline_file_open(&file, account, &(struct problem){0}))
        return;
    const double offset =
        (double)(int64_t)(account->header.start_unix_ns - reading->run->start_unix_ns) / 1e9;
    double at = 0;
    for (const struct timeline_row *row; (row = timeline_file_next(&file));) {
        const struct timeline_host *sample = (const void *)row;
        const double end = row->type == TIMELINE_HOST ? (double)sample->ns / 1e9 : 0;
        if (end <= at)
            continue;
        reading->visit(reading->context, &(struct host_interval){
                                             account->host ? account->host : "?", offset + at,
                                             offset + end, size_or_unknown(sample->resident_bytes),
                                             size_or_unknown(sample->used_bytes),
                                             size_or_unknown(sample->limit_bytes)});
        at = end;
    }
    fclose(file.stream);
}

void timeline_read_hosts(struct catalog *catalog, const struct catalog_run *run,
                         host_visitor *visit, void *context)
{
    catalog_read_accounts(catalog, run, read_host, &(struct host_reading){run, visit, context});
}
