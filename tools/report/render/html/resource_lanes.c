/* Processes' memory and bytes, and hosts' memory, in a fixed number of lanes and bins. */

#include "tools/report/read/timeline.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

enum { BINS = HTML_BINS, MOST_LANES = 32 };
enum { RESIDENT, READ, WRITTEN, HOST_RESIDENT, HOST_USED, MEASURES };

static const struct measure {
    const char *name, *unit;
} measures[MEASURES] = {
    {"Resident memory", "bytes"},
    {"Bytes read", "rate"},
    {"Bytes written", "rate"},
    {"The run's share of the memory limit", "share"},
    {"Anybody's share of the memory limit", "share"},
};

struct lane {
    char *first, *last; /* `last` is null unless it shows several */
    struct bin {
        double alive; /* seconds, summed over the lane's parts */
        double weighted[MEASURES], seconds[MEASURES];
    } bins[BINS];
};

struct lanes {
    struct lane *items;
    uint32_t count, parts, parts_a_lane;
};

struct resource_lanes {
    const struct overview *overview;
    double bin_seconds;
    struct lanes processes, hosts;
    struct keyset host_names;
    double offset; /* from the first process's start to where the intervals at hand count from */
};

static void add_part(struct lanes *lanes, const char *name)
{
    if (lanes->parts++ % lanes->parts_a_lane == 0) {
        APPEND(lanes->items, lanes->count)->first = new_string("%s", name);
        return;
    }
    release(lanes->items[lanes->count - 1].last);
    lanes->items[lanes->count - 1].last = new_string("%s", name);
}

static void add_values(const struct resource_lanes *chart, struct lane *lane, double start,
                       double end, const double values[MEASURES])
{
    const double width = chart->bin_seconds;
    start = fmax(start + chart->offset, 0);
    end += chart->offset;
    for (uint32_t b = (uint32_t)fmin(start / width, BINS); b < BINS && b * width < end; b++) {
        const double overlap = fmax(fmin(end, (b + 1) * width) - fmax(start, b * width), 0);
        lane->bins[b].alive += overlap;
        for (uint32_t m = 0; m < MEASURES; m++)
            if (isfinite(values[m])) {
                lane->bins[b].weighted[m] += overlap * values[m];
                lane->bins[b].seconds[m] += overlap;
            }
    }
}

static void take_resources(void *context, const struct resources_interval *interval)
{
    const struct resource_lanes *chart = context;
    const double length = interval->end - interval->start;
    add_values(chart, &chart->processes.items[chart->processes.count - 1], interval->start,
               interval->end,
               (double[MEASURES]){interval->resident_bytes, interval->read_bytes / length,
                                  interval->written_bytes / length});
}

static void take_process(void *context, struct process *process)
{
    struct resource_lanes *chart = context;
    if (!timeline_exists(process) || process_is_short_commands(process))
        return;
    SCOPED_STRING name = process_name(process, "");
    add_part(&chart->processes, name);
    chart->offset =
        (double)(int64_t)(process->header.start_unix_ns - chart->overview->first_start) / 1e9;
    timeline_read_resources(process, take_resources, chart);
}

static void take_host(void *context, const struct host_interval *interval)
{
    struct resource_lanes *chart = context;
    const struct key *host = keyset_add(&chart->host_names, 0, interval->host);
    if (host->uses == 1)
        add_part(&chart->hosts, interval->host);
    add_values(
        chart, &chart->hosts.items[host->id / chart->hosts.parts_a_lane], interval->start,
        interval->end,
        (double[MEASURES]){[HOST_RESIDENT] = interval->resident_bytes / interval->limit_bytes,
                           [HOST_USED] = interval->used_bytes / interval->limit_bytes});
}

static void put_lane(struct json *json, const struct lane *lane, uint32_t measure, uint32_t bins)
{
    SCOPED_STRING name =
        new_string("%s%s%s", lane->first, lane->last ? " to " : "", lane->last ? lane->last : "");
    page_put_text(json, "name", name);
    IN_ARRAY(json, "cells")
        for (const struct bin *bin = lane->bins; bin < lane->bins + bins; bin++) {
            const bool partial = bin->seconds[measure] < 0.999 * bin->alive;
            page_put_value(
                json, NULL,
                (struct value){partial ? NAN : bin->weighted[measure] / bin->seconds[measure],
                               .meaningless = !(bin->alive > 0)});
        }
}

static void put_measure(struct json *json, const struct lanes *lanes, uint32_t measure,
                        uint32_t bins)
{
    page_put_text(json, "name", measures[measure].name);
    page_put_text(json, "unit", measures[measure].unit);
    IN_ARRAY(json, "lanes")
        for (uint32_t l = 0; l < lanes->count; l++)
            IN_OBJECT(json, NULL)
                put_lane(json, &lanes->items[l], measure, bins);
}

static void count_host(void *context, struct process *account)
{
    *(uint32_t *)context += (account->header.flags & RECORD_OF_HOST) != 0;
}

void html_resource_lanes(struct json *json, const struct results *results, double bin_seconds,
                         uint32_t bins)
{
    const struct report *report = &results->report;
    const struct overview *overview = &results->overview;
    struct resource_lanes chart = {overview, bin_seconds,
                                   .processes.parts_a_lane =
                                       (uint32_t)(overview->all.processes / (MOST_LANES + 1) + 1)};
    if (bins) {
        uint32_t hosts = 0;
        catalog_read(report->catalog, report->run, take_process, &chart);
        catalog_read_accounts(report->catalog, report->run, count_host, &hosts);
        chart.hosts.parts_a_lane = hosts / (MOST_LANES + 1) + 1;
        chart.offset = (double)(int64_t)(report->run->start_unix_ns - overview->first_start) / 1e9;
        timeline_read_hosts(report->catalog, report->run, take_host, &chart);
    }
    IN_DATA(json, "resources", AS_LINES)
        for (uint32_t m = 0; m < MEASURES; m++) {
            const struct lanes *lanes = m < HOST_RESIDENT ? &chart.processes : &chart.hosts;
            if (lanes->count)
                IN_OBJECT(json, NULL)
                    put_measure(json, lanes, m, bins);
        }
}
