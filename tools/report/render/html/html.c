/* HTML: a fixed page, and the run as data from which its scripts draw. */
#include <string.h>

#include "base/version.h"
#include "tools/report/reduce/measure.h"
#include "tools/report/render/formats.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"
#include "tools/report/sections/hints.h"

enum { MOST_OF_A_RULE = 50, MOST_REGIONS = 1000 };

struct json html_begin_page(FILE *out)
{
    fputs((const char *)html_page_before_data, out);
    return (struct json){out, HTML_FINE_DIGITS, .compact = true, .in_html = true};
}

void html_end_page(struct json *json)
{
    IN_DATA(json, "reasons", AS_ARRAY)
        page_put_reasons(json);
    fputs((const char *)html_page_after_data, json->out);
}

bool html_begin_data(struct json *json, const char *name, enum json_shape shape)
{
    fprintf(json->out, "<script type=\"application/json\" id=\"data-%s\">", name);
    return json_begin(json, NULL, shape);
}

void html_end_data(struct json *json)
{
    json_end(json);
    fputs("</script>\n", json->out);
}

static struct value event_total(const struct overview *overview, const struct totals *counts,
                                uint32_t event)
{
    struct value total = totals_get(counts, event);
    total.number *= overview->events[event].kind == QUANTITY_NANOSECONDS ? 1e-9 : 1;
    return total;
}

/* Without a number, it has the reason of the input that lacks one, if that has any. */
static struct value metric_total(const struct metric_set *set, const struct metric *metric,
                                 const struct totals *inputs, double time)
{
    const struct value value = metric_of_totals(set, metric, inputs, time);
    if (!isnan(value.number))
        return value;
    for (uint32_t counter = 0; metric_next_input(metric, &counter); counter++) {
        const struct value input = totals_get(inputs, (uint32_t)metric->group->events[counter]);
        if (isnan(value_whole(input)))
            return value_unavailable(input.excuse);
    }
    return value_unavailable((struct excuse){
        .reason = isnan(time) ? NULL : "its formula has no value, as when it divides by 0"});
}

uint32_t html_count_columns(const struct overview *overview)
{
    uint32_t columns = 0;
    for (uint32_t e = 0; e < overview->event_count; e++)
        columns += overview->events[e].available;
    for (uint32_t m = 0; m < overview->metrics.count; m++)
        columns += !overview_lacking_input(overview, &overview->metrics.items[m]).length;
    return columns;
}

void html_put_counts(struct json *json, const struct overview *overview,
                     const struct totals *counts, const struct totals *inputs, double time,
                     uint32_t most)
{
    const struct metric_set *set = &overview->metrics;
    uint32_t column = 0;
    for (uint32_t e = 0; e < overview->event_count; e++)
        if (overview->events[e].available && column++ < most)
            page_put_value(json, NULL, event_total(overview, counts, e));
    for (uint32_t m = 0; m < set->count; m++)
        if (!overview_lacking_input(overview, &set->items[m]).length && column++ < most)
            page_put_value(json, NULL, metric_total(set, &set->items[m], inputs, time));
}

/* Why some process lacks the event, or null. */
static const char *outage_of(const struct notes *notes, const char *event)
{
    for (uint32_t i = 0; i < notes->outage_count; i++)
        if (keyset_find(&notes->outages[i].events, 0, event))
            return notes->reasons.keys[i]->text;
    return NULL;
}

static void put_total(struct json *json, const struct results *results,
                      const struct measure *measure)
{
    const struct overview *overview = &results->overview;
    const bool is_metric = measure->kind == MEASURE_METRIC;
    SCOPED_STRING reason =
        is_metric ? overview_why_lacking(overview, &overview->metrics.items[measure->index]) : NULL;
    page_put_text(json, "name", measure->name);
    page_put_text(json, "unit", measure->unit);
    json_put_flag(json, "time", measure->quantity == QUANTITY_NANOSECONDS);
    json_put_flag(json, "metric", is_metric);
    json_put_flag(json, "measured",
                  is_metric ? !reason : overview->events[measure->index].available);
    page_put_text(json, "reason",
                  is_metric ? reason : outage_of(&results->findings.notes, measure->name));
    struct value value = is_metric ? measure_of(measure, overview, NULL)
                                   : event_total(overview, &overview->all.counts, measure->index);
    if (is_metric && isnan(value.number) && !value.excuse.reason)
        value = metric_total(&overview->metrics, &overview->metrics.items[measure->index],
                             &overview->all.counts, process_sums_elapsed(&overview->all));
    page_put_value(json, "value", reason ? VALUE_UNKNOWN : value);
}

/* Findings that follow each other with the same rule and remedy share an entry. */
static void put_findings(struct json *json, const struct results *results)
{
    const struct finding *items = results->findings.items;
    for (uint32_t first = 0, end = 0; first < results->findings.count; first = end) {
        while (end < results->findings.count && !strcmp(items[end].rule, items[first].rule) &&
               !strcmp(items[end].remedy, items[first].remedy))
            end++;
        IN_OBJECT(json, NULL) {
            json_put_text(json, "rule", items[first].rule);
            IN_ARRAY(json, "texts")
                for (uint32_t i = 0;
                     i < report_limit(&results->report, end - first, MOST_OF_A_RULE); i++)
                    page_put_text(json, NULL, items[first + i].text);
            page_put_text(json, "remedy", items[first].remedy);
            json_put_integer(json, "count", end - first);
        }
    }
}

struct contender {
    const char *name;
    double seconds;
};

static void contend(struct contender *best, const char *name, double seconds)
{
    if (!best->name || seconds >= best->seconds)
        *best = (struct contender){name, seconds};
}

/* The one with most of the CPU time, and so not a launcher or script; or null. */
static const char *main_program(const struct overview *overview)
{
    static const double NOISE_SECONDS = 0.05;
    const struct tallies *observed = &overview->account.observed;
    const double unrecorded = fmax(overview->gaps.unusual_unrecorded, 0);
    const double all = overview->all.cpu_time + overview->shorts.cpu_time + unrecorded;
    struct contender best = {0};
    for (uint32_t p = 0; p < overview->program_count; p++)
        contend(&best, overview->program_names.keys[p]->text, overview->programs[p].cpu_time);
    if (all - best.seconds < NOISE_SECONDS)
        return best.name;
    for (uint32_t p = 0; p < overview->shorts.program_count; p++)
        contend(&best, overview->shorts.programs[p].name,
                overview->shorts.programs[p].cpu_time.sum.number);
    for (const struct tally *tally = observed->items; tally < observed->items + observed->count;
         tally++)
        if (tally->key && !strcmp(tally->name, "unrecorded.cpu_ns"))
            contend(&best, tally->key, fmin(tally->total.sum.number / 1e9, unrecorded));
    return best.seconds > all / 2 ? best.name : NULL;
}

static void put_hints(struct json *json, const struct results *results)
{
    const struct hints hints = hints_find(results);
    for (uint32_t i = 0; i < hints.count; i++)
        IN_OBJECT(json, NULL) {
            page_put_text(json, "text", hints.items[i].text);
            page_put_text(json, "next", hints.items[i].next);
            json_put_number(json, "share", hints.items[i].share);
        }
}

static void put_ending(struct json *json, const struct results *results)
{
    const struct ending *ending = &results->overview.ending;
    SCOPED_STRING alarm = ending_alarm(ending);
    SCOPED_STRING failure = ending_failure(ending);
    const bool is_hidden = ending_may_hide_a_failure(ending);
    json_put_text(json, "outcome",
                  alarm                                   ? "failed"
                  : results->findings.notes.running.count ? "running"
                  : ending_is_good(ending) && !is_hidden  ? "finished"
                                                          : "unknown");
    page_put_text(json, "failure", !failure && is_hidden ? "some ranks left no record" : failure);
    page_put_value(json, "status", ending_exit_status(ending));
}

static void put_run(struct json *json, const struct results *results)
{
    const struct overview *overview = &results->overview;
    const struct catalog_run *run = results->report.run;
    page_put_text(json, "program", main_program(overview));
    page_put_text(json, "name", run->name);
    json_put_flag(json, "isNamed", strcmp(run->name, run->series ? run->series : run->id) != 0);
    page_put_text(json, "part", run->part);
    page_put_text(json, "tags", catalog_run_tags_text(run));
    page_put_text(json, "command", overview->command);
    page_put_text(json, "settings", overview_settings(overview));
    json_put_text(json, "version", PERFRT_VERSION);
    json_put_integer(json, "start", run->start_unix_ns / 1000000000);
    json_put_integer(json, "hosts",
                     overview->all.processes ? overview->hosts.count
                                             : overview->account.host_count);
    json_put_integer(json, "processes", overview->all.processes - overview->execs);
    json_put_integer(json, "threads", overview->all.threads - overview->execs);
    page_put_value(json, "time", overview->account.time);
    page_put_value(json, "cpuTime", overview->account.cpu_time);
    put_ending(json, results);
    json_put_integer(json, "shortCommands", overview->shorts.commands);
    page_put_text(json, "sleepers", time_split_sleepers_text(&overview->split));
    page_put_text(json, "whyNoProfile", hints_why_no_profile(overview));
    IN_ARRAY(json, "hints")
        put_hints(json, results);
    IN_ARRAY(json, "findings")
        put_findings(json, results);
}

static void put_path(struct json *json, const struct overview *overview,
                     const struct call_path *path)
{
    const struct total times = call_path_spread(path, path->time);
    SCOPED_STRING slowest = thread_label(path->slowest, overview->all.processes > 1);
    page_put_text(json, "name", path->name);
    json_put_text(json, "kind", region_kind_name(path->kind));
    json_put_integer(json, "depth", path->depth);
    json_put_flag(json, "open", path->open);
    json_put_text(json, "suffix", region_kind_suffix(path->kind));
    json_put_flag(json, "detached", region_kind_is_detached(path->kind));
    page_put_value(json, "calls", value_at_least((double)path->calls, path->loss));
    page_put_value(json, "threads",
                   times.known && (!times.unknown || path->loss)
                       ? value_at_least((double)times.known, times.unknown ? path->loss : NULL)
                       : VALUE_UNKNOWN);
    page_put_value(json, "min", total_known_min(&times));
    page_put_value(json, "mean", total_known_mean(&times));
    page_put_value(json, "max", total_known_max(&times));
    page_put_value(json, "elapsed", call_path_elapsed(path));
    page_put_value(json, "time", call_path_sum(&path->time));
    page_put_value(json, "self", call_path_sum(&path->self_time));
    page_put_text(json, "slowest", isnan(total_max(&times)) ? NULL : slowest);
    IN_ARRAY(json, "counts")
        html_put_counts(json, overview, &path->counts, call_path_finished_counts(path),
                        call_path_longest(path), UINT32_MAX);
}

static void put_regions(struct json *json, const struct results *results,
                        struct html_outside outside)
{
    const struct call_tree *tree = &results->overview.regions;
    uint32_t count = report_limit(&results->report, tree->count, MOST_REGIONS);
    uint32_t *order = call_tree_arrange(tree, NULL, NULL, count, &count);
    json_put_integer(json, "total", tree->count);
    json_put_number(json, "inside", html_time_in_regions(tree));
    page_put_value(json, "outside", outside.time);
    json_put_integer(json, "idleThreads", (int64_t)outside.idle_threads);
    IN_LINES(json, "paths")
        for (uint32_t i = 0; i < count; i++)
            IN_OBJECT(json, NULL)
                put_path(json, &results->overview, &tree->paths[order[i]]);
}

static void write_page(const struct results *results)
{
    struct json json = html_begin_page(results->report.out);
    struct sheet sheet = page_sheet(&json);
    struct measure measure;
    IN_DATA(&json, "run", AS_OBJECT)
        put_run(&json, results);
    IN_DATA(&json, "totals", AS_ARRAY)
        for (uint32_t i = 0; measure_at(&measure, &results->overview, false, i); i++)
            if (measure.kind == MEASURE_EVENT || measure.kind == MEASURE_METRIC)
                IN_OBJECT(&json, NULL)
                    put_total(&json, results, &measure);
    IN_DATA(&json, "tables", AS_ARRAY)
        sections_write(&sheet, results);
    IN_DATA(&json, "machine", AS_OBJECT)
        html_machine(&json, &results->overview);
    IN_DATA(&json, "roofline", AS_OBJECT)
        html_roofline(&json, results);
    IN_DATA(&json, "flame", AS_OBJECT)
        html_flame(&json, results);
    IN_DATA(&json, "source", AS_ARRAY)
        html_hot_lines(&json, results);
    html_efficiency(&json, results);
    struct html_outside outside = html_threads(&json, results);
    outside.time.number += outside.has_a_sleeper ? 0 : results->overview.split.alone;
    IN_DATA(&json, "regions", AS_OBJECT)
        put_regions(&json, results, outside);
    IN_DATA(&json, "timeBars", AS_ARRAY)
        html_time_bars(&json, results, outside.time);
    html_end_page(&json);
}

uint32_t report_html(const struct report *report)
{
    return report_with(report, write_page, FORMAT_HTML);
}
