/* Chrome's trace JSON, which Perfetto opens. Records hold no begin time of a region's call, so
 * the only slices are the threads' lives, and regions are counters like the events. */

#include "tools/report/read/timeline.h"
#include "tools/report/render/formats.h"
#include "tools/report/sections/sheet.h"

/* Each becomes a track "thread N NAME". */
struct counters {
    void *owner;
    struct keyset names;
    struct counter {
        double value; /* NAN while it has none */
        bool of_region;
    } * items;
    uint32_t count;
};

struct trace_thread {
    struct counters rates, states;
    double end;
};

struct trace {
    const struct report *report;
    struct json json;
    struct keyset problems;
    bool has_samples;
    /* Real ids repeat across hosts and containers, and viewers would merge their tracks. */
    int64_t last_id, pid;
    double offset; /* from the run's start to that of the process at hand */
    double process_time;
    struct trace_thread *threads;
    struct keyset hosts; /* each key's value is its `pid` */
};

/* The members that every event has. */
static void put_event(struct trace *trace, const char *phase, const char *name)
{
    json_put_text(&trace->json, "ph", phase);
    json_put_text(&trace->json, "name", name);
    json_put_integer(&trace->json, "pid", trace->pid);
}

static void put_moment(struct trace *trace, double seconds)
{
    json_put_real(&trace->json, "ts", round((trace->offset + seconds) * 1e9) / 1e3);
}

static void put_name(struct trace *trace, const char *what, int64_t tid, const char *name)
{
    IN_OBJECT(&trace->json, NULL) {
        put_event(trace, "M", what);
        json_put_integer(&trace->json, "tid", tid);
        IN_OBJECT(&trace->json, "args")
            json_put_text(&trace->json, "name", name);
    }
}

static void set_counter(struct counters *counters, const char *name, const char *unit,
                        struct counter counter)
{
    SCOPED_STRING label = new_string("%s%s", name, unit);
    if (isfinite(counter.value))
        OWNED_BY(counters->owner)
            *ELEMENT(counters->items, counters->count, keyset_add(&counters->names, 0, label)->id) =
                counter;
}

static void set_region_counter(struct counters *counters, const struct thread *thread,
                               const struct region *region, const char *unit, double value)
{
    SCOPED_STRING path = region_path_text(thread, region);
    SCOPED_STRING name = new_string("region %s", path);
    if (value > 0)
        set_counter(counters, name, unit, (struct counter){value, true});
}

/* A viewer draws a counter's last value until it gets another, so one that stops gets a 0. */
static void reset(struct counters *counters, bool at_end)
{
    for (uint32_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->items[i];
        counter->value =
            (at_end ? !isnan(counter->value) : counter->of_region && counter->value > 0) ? 0 : NAN;
    }
}

static void put_arguments(struct json *json, const struct counters *counters)
{
    IN_OBJECT(json, "args")
        for (uint32_t i = 0; i < counters->count; i++)
            if (!isnan(counters->items[i].value))
                json_put_number(json, counters->names.keys[i]->text, counters->items[i].value);
}

static void put_counters(struct trace *trace, const struct thread *thread, double seconds,
                         const struct counters *counters)
{
    SCOPED_STRING name = thread_label(thread->id, false);
    bool any = false;
    for (uint32_t i = 0; i < counters->count; i++)
        any |= !isnan(counters->items[i].value);
    if (any)
        IN_OBJECT(&trace->json, NULL) {
            put_event(trace, "C", name);
            put_moment(trace, seconds);
            put_arguments(&trace->json, counters);
        }
}

static void write_interval(void *context, const struct timeline_interval *interval)
{
    struct trace *trace = context;
    const struct process *process = interval->process;
    const struct thread *thread = interval->thread;
    struct trace_thread *track = &trace->threads[thread - process->threads];
    const double length = interval->end - interval->start;

    track->rates.owner = track->states.owner = trace->threads;
    reset(&track->rates, false);
    reset(&track->states, false);
    for (uint32_t r = 0; r < interval->region_count; r++) {
        const struct timeline_progress *progress = &interval->regions[r];
        set_region_counter(&track->rates, thread, progress->region, " [calls/s]",
                           (double)progress->calls / length);
        set_region_counter(&track->states, thread, progress->region, " [open]", progress->open);
    }
    set_counter(&track->rates, "CPU use", " [%]",
                (struct counter){100 * interval->cpu_time / length, false});
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        SCOPED_STRING unit = new_string(" [%s/s]", event->unit ? event->unit : "1");
        if (!event->cpu_time)
            set_counter(&track->rates, event->name, unit,
                        (struct counter){interval->counts[e].number / length, false});
    }
    track->end = interval->end;
    put_counters(trace, thread, interval->start, &track->rates);

    /* Unlike the rates, these hold only at the moment of the sample. */
    set_counter(&track->states, "on CPU", " [number]",
                (struct counter){value_of_id(interval->cpu).number, false});
    put_counters(trace, thread, interval->end, &track->states);
}

/* The track "NAME UNIT". */
static void put_level(struct trace *trace, const char *name, const char *unit, double seconds,
                      double value)
{
    if (isfinite(value))
        IN_OBJECT(&trace->json, NULL) {
            put_event(trace, "C", name);
            put_moment(trace, seconds);
            IN_OBJECT(&trace->json, "args")
                json_put_number(&trace->json, unit, value);
        }
}

static void write_resources(void *context, const struct resources_interval *interval)
{
    struct trace *trace = context;
    const double length = interval->end - interval->start;
    const char *const names[] = {"read", "written"};
    const double bytes[] = {interval->read_bytes, interval->written_bytes};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        put_level(trace, names[i], "[B/s]", interval->start, bytes[i] / length);
        if (interval->end == trace->process_time && !isnan(bytes[i]))
            put_level(trace, names[i], "[B/s]", interval->end, 0);
    }
    put_level(trace, "resident memory", "[B]", interval->end, interval->resident_bytes);
}

static void write_host(void *context, const struct host_interval *interval)
{
    struct trace *trace = context;
    struct key *host = keyset_add(&trace->hosts, 0, interval->host);
    if (host->uses == 1)
        host->value = (uint32_t)++trace->last_id;
    trace->pid = host->value;
    trace->offset = 0;
    if (host->uses == 1) {
        SCOPED_STRING name = new_string("host (%s)", interval->host);
        put_name(trace, "process_name", trace->pid, name);
    }
    put_level(trace, "resident memory of the run", "[B]", interval->end, interval->resident_bytes);
    put_level(trace, "used memory", "[B]", interval->end, interval->used_bytes);
    put_level(trace, "memory limit", "[B]", interval->end, interval->limit_bytes);
}

static void put_life(struct trace *trace, const struct thread *thread, int64_t tid)
{
    const bool has_ended = !isnan(thread->time);
    struct counters totals = {.owner = trace->threads};
    for (uint32_t r = 0; r < thread->region_count; r++) {
        const struct region *region = &thread->regions[r];
        if (region->is_placeholder)
            continue;
        set_region_counter(&totals, thread, region, " [calls]", (double)region->calls);
        set_region_counter(&totals, thread, region, " [s]", value_whole(region_time(region)));
    }
    put_event(trace, has_ended ? "X" : "B", has_ended ? "thread" : "thread, end unknown");
    json_put_integer(&trace->json, "tid", tid);
    put_moment(trace, thread->start);
    put_arguments(&trace->json, &totals);
    if (has_ended)
        json_put_real(&trace->json, "dur", round(thread->time * 1e9) / 1e3);
}

static void finish_thread(struct trace *trace, const struct thread *thread,
                          struct trace_thread *track)
{
    const int64_t tid = thread->id.index ? ++trace->last_id : trace->pid;
    SCOPED_STRING name = new_string("thread %u (%s, %s, tid %d)", thread->id.index,
                                    thread_kind_name(thread), thread->name, thread->tid);
    put_name(trace, "thread_name", tid, name);
    reset(&track->rates, true);
    if (!isnan(thread->time))
        put_counters(trace, thread, track->end, &track->rates);
    if (!thread->folded && !thread->found)
        IN_OBJECT(&trace->json, NULL)
            put_life(trace, thread, tid);
}

static void write_process(void *context, struct process *process)
{
    struct trace *trace = context;
    const struct record_header *header = &process->header;
    trace->pid = ++trace->last_id;
    trace->offset = (double)(header->start_unix_ns - trace->report->run->start_unix_ns) / 1e9;
    trace->threads = scratch_array(process, process->thread_count, sizeof *trace->threads);
    trace->has_samples |= timeline_exists(process);

    SCOPED_STRING rank = header->rank < 0 ? NULL : new_string("rank %d: ", header->rank);
    SCOPED_STRING name = new_string("%s%s (%s, pid %d)", rank ? rank : "", process_program(process),
                                    process->host ? process->host : "?", header->pid);
    put_name(trace, "process_name", trace->pid, name);
    timeline_read(process, write_interval, trace, &trace->problems);
    trace->process_time = process->time;
    timeline_read_resources(process, write_resources, trace);
    for (uint32_t t = 0; t < process->thread_count; t++)
        finish_thread(trace, &process->threads[t], &trace->threads[t]);
}

uint32_t report_trace(const struct report *report)
{
    struct trace trace = {.report = report, .json.out = report->out};
    struct report without_profile = *report;
    struct overview overview;
    without_profile.detail = PROFILE_UNREAD;
    overview_read(&overview, &without_profile, NULL);
    const char *lack = overview.account.lacks.processes;
    uint32_t processes = 0;
    IN_OBJECT(&trace.json, NULL) {
        IN_LINES(&trace.json, "traceEvents") {
            processes = catalog_read(report->catalog, report->run, write_process, &trace);
            timeline_read_hosts(report->catalog, report->run, write_host, &trace);
        }
        if (report->run->part || lack)
            IN_OBJECT(&trace.json, "otherData") {
                json_put_text(&trace.json, "part", report->run->part);
                json_put_text(&trace.json, "incomplete", lack);
            }
    }
    tell_lacking_records(&overview);
    timeline_tell(&trace.problems, trace.has_samples);
    return processes;
}
