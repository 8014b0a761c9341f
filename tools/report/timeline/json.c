#include <math.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"
#include "tools/report/json_values.h"
#include "tools/report/timeline/formats.h"
#include "tools/report/timeline/timeline.h"

struct sample_list {
    FILE *out;
    bool started;
};

json_t *timeline_json_number(double value)
{
    return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value)
                                                         : json_measured(value);
}

void timeline_json_put(FILE *out, json_t *value)
{
    SCOPED_STRING text =
        allocated(json_dumps(allocated(value), JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15)));
    fputs(text, out);
    json_decref(value);
}

static json_t *progress_list(const struct timeline_interval *interval)
{
    json_t *list = json_array();
    for (uint32_t r = 0; r < interval->region_count; r++) {
        const struct timeline_progress *progress = &interval->regions[r];
        json_array_append_new(
            list, json_pack("{sIsosososb}", "region",
                            (json_int_t)(progress->region - interval->thread->regions), "name",
                            json_text(progress->region->name), "calls",
                            timeline_json_number((double)progress->calls), "time",
                            timeline_json_number(progress->time), "open", progress->open));
    }
    return list;
}

static void write_sample(void *context, const struct timeline_interval *interval)
{
    struct sample_list *list = context;
    const struct process *process = interval->process;
    json_t *counts = json_object(), *coverage = NULL;
    for (uint32_t e = 0; e < process->event_count; e++) {
        const struct count count = interval->counts[e];
        SCOPED_STRING name = display_valid(process->events[e].name);
        json_object_set_new(counts, name, timeline_json_number(count.value));
        if (count.coverage < 1 && !isnan(count.value)) {
            coverage = coverage ? coverage : json_object();
            json_object_set_new(coverage, name, timeline_json_number(count.coverage));
        }
    }
    fputs(list->started ? ",\n  " : "\n  ", list->out);
    list->started = true;
    timeline_json_put(
        list->out,
        json_pack(
            "{sososIsososososo so* so}", "host", json_text(process->host), "rank",
            timeline_json_number(process->header.rank < 0 ? NAN : (double)process->header.rank),
            "thread", (json_int_t)interval->thread->index, "start",
            timeline_json_number(interval->start), "end", timeline_json_number(interval->end),
            "cpu", timeline_json_number(interval->cpu < 0 ? NAN : (double)interval->cpu),
            "cpu_time", timeline_json_number(interval->cpu_time), "counts", counts, "coverage",
            coverage, "regions", progress_list(interval)));
}

void timeline_write_json(FILE *out, const struct process *process)
{
    if (!timeline_exists(process))
        return;
    struct keyset problems = {0};
    fputs(", \"samples\": [", out);
    timeline_read(process, write_sample, &(struct sample_list){.out = out}, &problems);
    json_t *texts = json_array();
    for (uint32_t i = 0; i < problems.count; i++)
        json_array_append_new(texts, json_text(problems.keys[i]->text));
    fputs("], \"sample_problems\": ", out);
    timeline_json_put(out, texts);
    keyset_free(&problems);
}
