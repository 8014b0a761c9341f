/* JSON, streamed: jansson writes each object's own members, and arrays that can be long follow. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/findings/findings.h"
#include "tools/report/json_values.h"
#include "tools/report/node/formats.h"
#include "tools/report/read/metrics.h"
#include "tools/report/reduce/balance.h"
#include "tools/report/reduce/mpi_split.h"
#include "tools/report/report.h"
#include "tools/report/timeline/formats.h"

enum { SCHEMA = 1 };

struct json_writer {
    FILE *out;
    uint32_t processes;
    struct findings findings;
    struct balance balance;
    struct node_results node;
};

static json_t *texts(const char *const items[], uint32_t count)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(array, json_text(items[i]));
    return array;
}

static json_t *whole(double value)
{
    return value < 0x1p63 ? json_integer((json_int_t)(value + 0.5 * (value < 0x1p52)))
                          : json_measured(value);
}

static json_t *unless_negative(int32_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) != 0)
        allocated(NULL);
}

/* Writes "{" and the members, and frees the object. The caller closes it. */
static void open_object(FILE *out, json_t *object)
{
    /* ASCII alone, as some control characters lie beyond it. */
    const size_t flags = JSON_EMBED | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15);
    SCOPED_STRING members = allocated(json_dumps(object, flags));
    fputc('{', out);
    fputs(members, out);
    json_decref(object);
}

static json_t *count_values(const struct process *process, const struct count *counts)
{
    json_t *values = json_object();
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        SCOPED_STRING name = display_valid(event->name);
        set(values, name,
            event->scale == 1 ? whole(counts[e].value) : json_measured(counts[e].value));
    }
    return values;
}

static void set_counts(json_t *object, const struct process *process, const struct count *counts)
{
    json_t *coverage = NULL;
    for (uint32_t e = 0; e < process->event_count; e++) {
        if (counts[e].coverage < 1 && !isnan(counts[e].value)) {
            SCOPED_STRING name = display_valid(process->events[e].name);
            coverage = coverage ? coverage : json_object();
            set(coverage, name, json_measured(counts[e].coverage));
        }
    }
    set(object, "counts", count_values(process, counts));
    if (coverage)
        set(object, "coverage", coverage);
}

static void set_metrics(json_t *object, const struct process *process,
                        const struct metric_set *metrics, const struct count *counts, double time)
{
    json_t *values = json_object(), *coverage = NULL;
    for (uint32_t m = 0; m < metrics->count; m++) {
        const struct metric *metric = &metrics->items[m];
        const struct count result = metric_of_counts(metric, process, counts, time);
        set(values, metric->key, json_measured(result.value));
        if (result.coverage < 1) {
            coverage = coverage ? coverage : json_object();
            set(coverage, metric->key, json_measured(result.coverage));
        }
    }
    set(object, "metrics", values);
    if (coverage)
        set(object, "metric_coverage", coverage);
}

static json_t *region_members(const struct process *process, const struct metric_set *metrics,
                              const struct thread *thread, const struct region *region)
{
    json_t *object = json_object();
    const char **path = region_path(thread, region);
    set(object, "name", json_text(region->name));
    set(object, "kind", json_text(region_kind_name(region)));
    set(object, "path", texts(path, region->depth + 1));
    free(path);
    set(object, "calls", whole((double)region->calls));
    set(object, "open", json_boolean(region->open));
    set(object, "time", json_measured(region->time));
    set(object, "self_time", json_measured(region->self_time));
    set(object, "min", json_measured(region->min));
    set(object, "max", json_measured(region->max));
    set_counts(object, process, region->counts);
    if (region->raw_counts)
        set(object, "raw_counts", count_values(process, region->raw_counts));
    set_metrics(object, process, metrics, region->counts, region->time);
    return object;
}

static json_t *thread_members(const struct process *process, const struct metric_set *metrics,
                              const struct thread *thread)
{
    json_t *object = json_object();
    json_t *cpus = thread->cpu_count ? json_array() : json_null();
    for (uint32_t i = 0; i < thread->cpu_count; i++)
        json_array_append_new(cpus, json_integer(thread->cpus[i]));
    set(object, "index", json_integer(thread->index));
    set(object, "tid", thread->tid > 0 ? json_integer(thread->tid) : json_null());
    set(object, "name", json_text(*thread->name ? thread->name : NULL));
    set(object, "kind", json_text(thread_kind_name(thread)));
    set(object, "origin", json_text(thread->origin));
    set(object, "created_by", json_text(thread->creator));
    set(object, "placement", json_text(thread_placement_name(thread)));
    set(object, "reason", json_text(thread_reason_text(thread)));
    set(object, "slot", unless_negative(thread->slot));
    set(object, "cpus", cpus);
    set(object, "threads", json_integer(thread->threads));
    set(object, "adopted", json_boolean(thread->adopted));
    set(object, "problem", json_text(thread->problem));
    set(object, "time", json_measured(thread->time));
    set(object, "waited", json_measured(thread->waited));
    set_counts(object, process, thread->counts);
    set_metrics(object, process, metrics, thread->counts, thread->time);
    return object;
}

static json_t *event_list(const struct process *process)
{
    json_t *array = json_array();
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct process_event *event = &process->events[e];
        json_t *object = json_object();
        set(object, "name", json_text(event->name));
        set(object, "available", json_boolean(event->available));
        set(object, "reason", json_text(event->reason));
        set(object, "remedy", json_text(event->remedy));
        set(object, "unit", json_text(event->unit));
        set(object, "user_only", json_boolean(event->user_only));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *span_text(struct span span)
{
    SCOPED_STRING copy = new_string("%.*s", (int)span.length, span.at);
    return json_text(span.length ? copy : NULL);
}

static json_t *group_list(const struct metric_set *metrics)
{
    json_t *array = json_array();
    for (uint32_t g = 0; g < metrics->group_count; g++) {
        json_t *object = json_object();
        set(object, "name", json_text(metrics->groups[g]->name));
        set(object, "summary", span_text(metrics->groups[g]->parsed.summary));
        set(object, "problem", json_text(metrics->groups[g]->problem));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *metric_list(const struct metric_set *metrics)
{
    json_t *array = json_array();
    for (uint32_t m = 0; m < metrics->count; m++) {
        const struct metric *metric = &metrics->items[m];
        json_t *object = json_object(), *events = json_object();
        for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
            const struct span name = metric->group->parsed.counters[counter].variable;
            SCOPED_STRING variable = new_string("%.*s", (int)name.length, name.at);
            set(events, variable, span_text(metric_event_name(metric, counter)));
        }
        set(object, "name", json_text(metric->key));
        set(object, "unit", span_text(metric->definition->unit));
        set(object, "group", json_text(metric->group->name));
        set(object, "formula", span_text(metric->definition->formula));
        set(object, "events", events);
        set(object, "split", json_boolean(metric->split));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *end_list(const struct process *process)
{
    json_t *array = json_array();
    for (uint32_t i = 0; i < process->end_count; i++)
        json_array_append_new(array,
                              json_pack("{soso}", "region", json_text(process->ends[i].region),
                                        "caller", json_text(process->ends[i].caller)));
    return array;
}

static json_t *mpi_members(const struct process *process)
{
    const struct mpi_split split = mpi_split_of(process);
    if (!split.threads)
        return json_null();
    json_t *object = json_object();
    set(object, "time", json_measured(split.mpi));
    set(object, "init_and_finalize", json_measured(split.init_and_finalize));
    set(object, "computing", json_measured(split.computing));
    set(object, "threads", json_integer(split.threads));
    return object;
}

static json_t *process_members(const struct process *process, const struct metric_set *metrics)
{
    const struct record_header *header = &process->header;
    json_t *object = json_object();
    set(object, "host", json_text(process->host));
    set(object, "pid", json_integer(header->pid));
    set(object, "parent_pid", json_integer(header->parent_pid));
    set(object, "rank", unless_negative(header->rank));
    set(object, "spawned_as", unless_negative(process->spawned ? process->own_rank : -1));
    set(object, "command", texts(process->command.items, process->command.count));
    set(object, "complete", json_boolean(process_complete(process)));
    set(object, "state", json_text(process_state_name(process)));
    set(object, "start", json_measured((double)header->start_unix_ns / 1e9));
    set(object, "time", json_measured(process->time));
    set(object, "settings", texts(process->settings.items, process->settings.count));
    set(object, "cpu_list", json_text(process->cpu_list));
    set(object, "warnings", texts(process->warnings.items, process->warnings.count));
    set(object, "naming_problems",
        texts(process->naming_problems.items, process->naming_problems.count));
    set(object, "unmatched_ends", whole((double)header->unmatched_ends));
    set(object, "unmatched_end_callers", end_list(process));
    set(object, "dropped_calls", whole((double)header->dropped_calls));
    set(object, "dropped_threads", whole((double)header->dropped_threads));
    set(object, "unsaved_bytes", whole((double)header->unsaved_bytes));
    set(object, "mpi", mpi_members(process));
    set(object, "events", event_list(process));
    set(object, "groups", group_list(metrics));
    set(object, "metrics", metric_list(metrics));
    return object;
}

static void write_thread(FILE *out, const struct process *process, const struct metric_set *metrics,
                         const struct thread *thread)
{
    open_object(out, thread_members(process, metrics, thread));
    fputs(", \"regions\": [", out);
    for (uint32_t r = 0; r < thread->region_count; r++) {
        fputs(r ? ",\n   " : "\n   ", out);
        open_object(out, region_members(process, metrics, thread, &thread->regions[r]));
        fputc('}', out);
    }
    fputs("]}", out);
}

static void write_process(void *context, struct process *process)
{
    struct json_writer *writer = context;
    FILE *out = writer->out;
    struct metric_set metrics = {0};
    metrics_add(&metrics, process);
    metrics_bind_to_process(&metrics, process);
    fputs(writer->processes++ ? ",\n " : "\n ", out);
    json_t *members = process_members(process, &metrics);
    node_json_add_events(json_object_get(members, "events"), &writer->node, process);
    open_object(out, members);
    fputs(", \"threads\": [", out);
    for (uint32_t t = 0; t < process->thread_count; t++) {
        fputs(t ? ",\n  " : "\n  ", out);
        write_thread(out, process, &metrics, &process->threads[t]);
    }
    fputc(']', out);
    timeline_write_json(out, process);
    fputc('}', out);
    balance_add(&writer->balance, process);
    findings_add(&writer->findings, process);
    metrics_free(&metrics);
    process_free(process);
}

static json_t *finding_members(const struct finding *finding)
{
    json_t *object = json_object(), *cpus = json_array();
    for (uint32_t cpu = 0; cpu < CPUSET_MAX_CPUS; cpu++)
        if (cpuset_has(&finding->cpus, cpu))
            json_array_append_new(cpus, json_integer(cpu));
    set(object, "rule", json_text(finding->rule));
    set(object, "host", json_text(finding->host));
    set(object, "region", json_text(finding->region));
    set(object, "lost", json_measured(finding->lost > 0 ? finding->lost : NAN));
    set(object, "cpus", cpus);
    json_t *ranks = json_array();
    for (uint32_t i = 0; i < finding->ranks.count; i++)
        json_array_append_new(
            ranks, json_pack("[ii]", finding->ranks.items[i].first, finding->ranks.items[i].last));
    set(object, "ranks", ranks);
    set(object, "text", json_text(finding->text));
    set(object, "remedy", json_text(finding->remedy));
    return object;
}

static void write_findings(FILE *out, struct findings *findings)
{
    findings_conclude(findings);
    for (uint32_t i = 0; i < findings->count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        open_object(out, finding_members(&findings->items[i]));
        fputc('}', out);
    }
    findings_free(findings);
}

static json_t *construct_members(const struct construct_balance *construct)
{
    const struct total *time = &construct->time;
    json_t *object = json_object();
    set(object, "name", json_text(construct->name));
    set(object, "threads", whole(time->unknown ? NAN : (double)construct->threads));
    set(object, "calls", whole((double)construct->calls));
    set(object, "min", json_measured(time->unknown ? NAN : time->min));
    set(object, "mean",
        json_measured(time->unknown ? NAN : time->sum.number / (double)time->known));
    set(object, "max", json_measured(time->unknown ? NAN : time->max));
    set(object, "imbalance", json_measured(balance_imbalance(construct)));
    return object;
}

static void write_constructs(FILE *out, struct balance *balance)
{
    balance_sort(balance);
    for (uint32_t i = 0; i < balance->count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        open_object(out, construct_members(&balance->constructs[i]));
        fputc('}', out);
    }
    balance_free(balance);
}

uint32_t report_json(const struct report *report)
{
    json_t *top = json_object(), *run = json_object();
    set(run, "id", json_text(report->run->id));
    set(run, "name", json_text(report->run->name));
    set(top, "schema", json_integer(SCHEMA));
    set(top, "run", run);
    struct json_writer writer = {.out = report->out};
    node_results_read(&writer.node, report);
    set(top, "node_metrics", metric_list(&writer.node.metrics));
    open_object(report->out, top);

    fputs(", \"processes\": [", report->out);
    catalog_read(report->catalog, report->run, write_process, &writer);
    fputs("],\n \"parallel_regions\": [", report->out);
    write_constructs(report->out, &writer.balance);
    fputs("],\n \"findings\": [", report->out);
    write_findings(report->out, &writer.findings);
    fputs("],\n ", report->out);
    node_json_write(report->out, &writer.node);
    node_results_free(&writer.node);
    fputs("}\n", report->out);
    return writer.processes;
}
