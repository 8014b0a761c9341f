/* The timeline of likwid-perfctr -t: a row for each interval and group. */

#include "tools/report/read/timeline.h"
#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/render/likwid/tables.h"

struct period {
    struct likwid_row row;
    double start, end; /* of its intervals, in seconds after the run's start */
};

struct periods {
    struct likwid_run run;
    struct period *items;
    uint32_t count;
};

static void add_interval(void *context, const struct timeline_interval *interval)
{
    struct periods *periods = context;
    struct likwid_run *run = &periods->run;
    const int32_t column = likwid_column_of(run, interval->process, interval->thread);
    const double offset =
        (double)(int64_t)(interval->process->header.start_unix_ns - run->span.start_unix_ns) / 1e9;
    const double start = offset + interval->start, end = offset + interval->end;
    const double place = (start + end) / 2 / run->layout->interval;
    if (column < 0 || !(place >= 0 && place < INT32_MAX))
        return;
    while (periods->count <= (uint32_t)place)
        *APPEND(periods->items, periods->count) = (struct period){.start = NAN, .end = NAN};
    struct period *period = &periods->items[(uint32_t)place];
    likwid_row_add(run, &period->row, (uint32_t)column, interval->process, interval->counts);
    period->start = fmin(period->start, start);
    period->end = fmax(period->end, end);
}

static void add_process(void *context, struct process *process)
{
    struct periods *periods = context;
    timeline_read(process, add_interval, periods, &periods->run.notes);
}

static uint32_t count_values(const struct metric_set *group)
{
    return group->count ? group->count : group->groups[0]->parsed.counter_count;
}

static void print_headings(FILE *out, const struct likwid_run *run, char separator)
{
    fputs("# HWThreads", out);
    for (uint32_t c = 0; c < run->columns.count; c++) {
        struct span cpus = span_of(run->columns.keys[c]->text);
        span_skip(&cpus, "HWThread ");
        fprintf(out, "%c%s", separator, cpus.at);
    }
    for (uint32_t g = 0; g < run->group_count; g++) {
        const struct metric_set *group = &run->groups[g];
        fprintf(out, "\n# GID%c%sCount%cCpuCount%cTotal runtime [s]", separator,
                group->count ? "Metrics" : "Event", separator, separator);
        for (uint32_t v = 0; v < count_values(group); v++) {
            SCOPED_STRING name = group->count ? likwid_metric_name(&group->items[v].group->parsed,
                                                                   group->items[v].definition)
                                              : new_string("%s", group->groups[0]->event_names[v]);
            SCOPED_STRING escaped = display_escaped(name, "");
            fputc(separator, out);
            likwid_csv_field(out, escaped);
        }
    }
    fputc('\n', out);
}

static void print_period(FILE *out, const struct likwid_run *run, struct period *period)
{
    const char separator = run->layout->csv ? ',' : ' ';
    for (uint32_t c = 0; c < period->row.count; c++)
        period->row.sums[c].time = period->end - period->start;
    for (uint32_t g = 0; g < run->group_count; g++) {
        const struct metric_set *group = &run->groups[g];
        fprintf(out, "%u%c%u%c%u%c%.6f", g + 1, separator, count_values(group), separator,
                run->columns.count, separator, period->end);
        for (uint32_t v = 0; v < count_values(group); v++) {
            for (uint32_t c = 0; c < run->columns.count; c++) {
                SCOPED_STRING text = likwid_number((group->count ? likwid_metric : likwid_count)(
                    group, v, likwid_sum_at(&period->row, c)));
                fprintf(out, "%c%s", separator, text);
            }
        }
        fputc('\n', out);
    }
}

uint32_t report_likwid_timeline(const struct report *report, const struct likwid_layout *layout)
{
    struct periods periods = {.run.layout = layout};
    likwid_run_read(&periods.run, report);
    const uint32_t processes = catalog_read(report->catalog, report->run, add_process, &periods);
    if (periods.run.sockets.results.event_count)
        keyset_add(&periods.run.notes, 0,
                   "socket-wide events have no timeline; leave out -t, or use `perfrt monitor`");
    print_headings(report->out, &periods.run, layout->csv ? ',' : '|');
    for (uint32_t p = 0; p < periods.count; p++)
        if (periods.items[p].row.count)
            print_period(report->out, &periods.run, &periods.items[p]);
    fflush(report->out);
    likwid_run_explain(&periods.run);
    return processes;
}
