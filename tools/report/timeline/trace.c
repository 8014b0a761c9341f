/* Chrome's trace JSON, which Perfetto opens. Records hold no begin time of a region's call, so
 * the only slices are the threads' lives, and regions are counters like the events. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/json_values.h"
#include "tools/report/timeline/formats.h"
#include "tools/report/timeline/timeline.h"

struct trace_thread {
    json_t *rates, *open; /* the counters that were last given a value */
    json_t *regions;      /* those of the rates that belong to regions */
    double end;
};

struct trace {
    const struct report *report;
    struct keyset problems;
    bool started, has_samples;
    /* Real ids repeat across hosts and containers, and viewers would merge their tracks. */
    json_int_t last_id, pid;
    double offset; /* from the run's start to that of the process at hand */
    struct trace_thread *threads;
};

static void put_event(struct trace *trace, json_t *event)
{
    fputs(trace->started ? ",\n" : "\n", trace->report->out);
    trace->started = true;
    timeline_json_put(trace->report->out, event);
}

static double microseconds(const struct trace *trace, double seconds)
{
    return round((trace->offset + seconds) * 1e9) / 1e3;
}

static void put_name(struct trace *trace, const char *what, json_int_t tid, const char *name)
{
    put_event(trace, json_pack("{sssssIsIs{so}}", "ph", "M", "name", what, "pid", trace->pid, "tid",
                               tid, "args", "name", json_text(name)));
}

/* Each member of `values`, which is freed, becomes a track "thread N MEMBER". */
static void put_counters(struct trace *trace, const struct thread *thread, double seconds,
                         json_t *values)
{
    SCOPED_STRING name = new_string("thread %u", thread->index);
    if (json_object_size(values))
        put_event(trace, json_pack("{sssssIsfsO}", "ph", "C", "name", name, "pid", trace->pid, "ts",
                                   microseconds(trace, seconds), "args", values));
    json_decref(values);
}

static void set_counter(json_t *values, const char *name, const char *unit, double value)
{
    SCOPED_STRING label = new_string("%s%s", name, unit);
    SCOPED_STRING valid = display_valid(label);
    if (isfinite(value))
        json_object_set_new(values, valid, timeline_json_number(value));
}

static void set_region_counter(json_t *values, const struct thread *thread,
                               const struct region *region, const char *unit, double value)
{
    SCOPED_STRING path = region_path_text(thread, region);
    SCOPED_STRING name = new_string("region %s", path);
    if (value > 0)
        set_counter(values, name, unit, value);
}

/* A viewer draws a counter's last value until it gets another. So this adds a 0 for each one in
 * `shown` that `values` lacks, and makes `shown` what `values` was. */
static json_t *with_zeros(json_t *values, json_t **shown)
{
    json_t *whole = json_copy(values);
    for (void *at = json_object_iter(*shown); at; at = json_object_iter_next(*shown, at))
        if (!json_object_get(values, json_object_iter_key(at)))
            json_object_set_new(whole, json_object_iter_key(at), json_integer(0));
    json_decref(*shown);
    *shown = values;
    return whole;
}

static void write_interval(void *context, const struct timeline_interval *interval)
{
    struct trace *trace = context;
    const struct process *process = interval->process;
    const struct thread *thread = interval->thread;
    struct trace_thread *track = &trace->threads[thread - process->threads];
    const double length = interval->end - interval->start;

    json_t *calls = json_object(), *open = json_object();
    for (uint32_t r = 0; r < interval->region_count; r++) {
        const struct timeline_progress *progress = &interval->regions[r];
        set_region_counter(calls, thread, progress->region, " [calls/s]",
                           (double)progress->calls / length);
        set_region_counter(open, thread, progress->region, " [open]", progress->open);
    }
    json_t *rates = with_zeros(calls, &track->regions);
    set_counter(rates, "CPU use", " [%]", 100 * interval->cpu_time / length);
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        SCOPED_STRING unit = new_string(" [%s/s]", event->unit ? event->unit : "1");
        if (!event->cpu_time)
            set_counter(rates, event->name, unit, interval->counts[e].value / length);
    }
    json_decref(track->rates);
    track->rates = json_incref(rates);
    track->end = interval->end;
    put_counters(trace, thread, interval->start, rates);

    /* Unlike the rates, these hold only at the moment of the sample. */
    json_t *states = with_zeros(open, &track->open);
    set_counter(states, "on CPU", " [number]", interval->cpu < 0 ? NAN : (double)interval->cpu);
    put_counters(trace, thread, interval->end, states);
}

static json_t *region_totals(const struct thread *thread)
{
    json_t *totals = json_object();
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        set_region_counter(totals, thread, region, " [calls]", (double)region->calls);
        set_region_counter(totals, thread, region, " [s]", region->time);
    }
    return totals;
}

static void finish_thread(struct trace *trace, const struct thread *thread,
                          struct trace_thread *track)
{
    const json_int_t tid = thread->index ? ++trace->last_id : trace->pid;
    const bool has_ended = !isnan(thread->time);
    SCOPED_STRING name = new_string("thread %u (%s, %s, tid %d)", thread->index,
                                    thread_kind_name(thread), thread->name, thread->tid);
    put_name(trace, "thread_name", tid, name);
    if (has_ended)
        put_counters(trace, thread, track->end, with_zeros(json_object(), &track->rates));
    if (!thread->folded && !thread->found) {
        json_t *life =
            json_pack("{sssssIsIsfso}", "ph", has_ended ? "X" : "B", "name",
                      has_ended ? "thread" : "thread, end unknown", "pid", trace->pid, "tid", tid,
                      "ts", microseconds(trace, thread->start), "args", region_totals(thread));
        if (has_ended)
            json_object_set_new(life, "dur", json_real(round(thread->time * 1e9) / 1e3));
        put_event(trace, life);
    }
    json_decref(track->rates);
    json_decref(track->open);
    json_decref(track->regions);
}

static void write_process(void *context, struct process *process)
{
    struct trace *trace = context;
    const struct record_header *header = &process->header;
    trace->pid = ++trace->last_id;
    trace->offset = (double)(header->start_unix_ns - trace->report->run->start_unix_ns) / 1e9;
    trace->threads = new_array(process->thread_count, sizeof *trace->threads);
    trace->has_samples |= timeline_exists(process);

    SCOPED_STRING rank = header->rank < 0 ? NULL : new_string("rank %d: ", header->rank);
    SCOPED_STRING name = new_string("%s%s (%s, pid %d)", rank ? rank : "", process_program(process),
                                    process->host ? process->host : "?", header->pid);
    put_name(trace, "process_name", trace->pid, name);
    timeline_read(process, write_interval, trace, &trace->problems);
    for (uint32_t t = 0; t < process->thread_count; t++)
        finish_thread(trace, &process->threads[t], &trace->threads[t]);
    free(trace->threads);
    process_free(process);
}

uint32_t report_trace(const struct report *report)
{
    struct trace trace = {.report = report};
    fputs("{\"traceEvents\": [", report->out);
    const uint32_t processes = catalog_read(report->catalog, report->run, write_process, &trace);
    fputs("]}\n", report->out);
    timeline_tell(&trace.problems, trace.has_samples);
    return processes;
}
