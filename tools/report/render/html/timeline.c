/* The samples of a run, summed into a fixed number of lanes and bins. */

#include "tools/report/read/timeline.h"
#include "tools/report/render/html/charts.h"
#include "tools/report/render/render.h"

enum { BINS = HTML_BINS, MOST_THREAD_LANES = 128, MOST_PROCESS_LANES = 32, MOST_SERIES = 9 };
enum { MOST_PROBLEMS = 8 };

/* `amount` came about in `seconds`; both are summed over the lane's threads. */
struct rate {
    double amount, seconds;
    bool estimated;
};

struct bin {
    double alive;                    /* seconds, summed over threads */
    struct rate series[MOST_SERIES]; /* CPU time, then events */
};

struct lane {
    char *first, *last; /* what it shows; `last` is null unless that is several processes */
    struct bin bins[BINS];
};

struct html_timeline {
    const struct overview *overview;
    uint32_t processes_a_lane; /* 0 for a lane a thread */
    uint32_t processes;
    uint32_t series_count, event_of[MOST_SERIES];
    double bin_seconds; /* doubles whenever a sample lies beyond the last bin */
    double end;
    struct lane *lanes;
    uint32_t lane_count;
    struct keyset problems;
    char *unsampled; /* about the last lane, or null */

    /* Of the process that is being added. */
    uint32_t first_lane;
    const uint32_t *events;
};

struct html_timeline *html_timeline_start(const struct overview *overview)
{
    struct html_timeline *timeline = new_array(1, sizeof *timeline);
    *timeline =
        (struct html_timeline){.overview = overview, .series_count = 1, .bin_seconds = 1e-4};
    if (overview->all.counts.parts > MOST_THREAD_LANES)
        timeline->processes_a_lane =
            (uint32_t)((overview->all.processes - 1) / MOST_PROCESS_LANES + 1);
    for (uint32_t e = 0; e < overview->event_count && timeline->series_count < MOST_SERIES; e++)
        if (overview->events[e].available && overview->events[e].kind == QUANTITY_COUNT)
            timeline->event_of[timeline->series_count++] = e;
    return timeline;
}

static void add_share(struct bin *bin, const struct bin *part, double share)
{
    bin->alive += share * part->alive;
    for (uint32_t s = 0; s < MOST_SERIES; s++) {
        bin->series[s].amount += share * part->series[s].amount;
        bin->series[s].seconds += share * part->series[s].seconds;
        bin->series[s].estimated |= part->series[s].estimated;
    }
}

static void widen_bins(struct html_timeline *timeline)
{
    timeline->bin_seconds *= 2;
    for (uint32_t l = 0; l < timeline->lane_count; l++) {
        struct bin *bins = timeline->lanes[l].bins;
        for (uint32_t b = 1; b < BINS; b++) {
            add_share(&bins[b / 2], &bins[b], 1);
            bins[b] = (struct bin){0};
        }
    }
}

static struct bin whole_interval(const struct html_timeline *timeline,
                                 const struct timeline_interval *interval)
{
    struct bin whole = {.alive = interval->end - interval->start};
    if (isfinite(interval->cpu_time))
        whole.series[0] = (struct rate){interval->cpu_time, whole.alive, false};
    for (uint32_t s = 1; s < timeline->series_count; s++)
        for (uint32_t e = 0; e < interval->process->event_count; e++) {
            const struct value count = interval->counts[e];
            if (timeline->events[e] == timeline->event_of[s] && isfinite(count.number))
                whole.series[s] = (struct rate){count.number, whole.alive, count.estimated};
        }
    return whole;
}

static void take_interval(void *context, const struct timeline_interval *interval)
{
    struct html_timeline *timeline = context;
    const struct process *process = interval->process;
    const double offset =
        (double)(int64_t)(process->header.start_unix_ns - timeline->overview->first_start) / 1e9;
    const double start = offset + interval->start, end = offset + interval->end;
    if (!isfinite(end - start) || end <= start || end <= 0)
        return;
    while (end > BINS * timeline->bin_seconds)
        widen_bins(timeline);
    timeline->end = fmax(timeline->end, end);

    const ptrdiff_t thread = timeline->processes_a_lane ? 0 : interval->thread - process->threads;
    struct bin *bins = timeline->lanes[timeline->first_lane + thread].bins;
    const struct bin whole = whole_interval(timeline, interval);
    const double width = timeline->bin_seconds;
    for (uint32_t b = (uint32_t)(fmax(start, 0) / width); b < BINS && b * width < end; b++) {
        const double overlap = fmin(end, (b + 1) * width) - fmax(start, b * width);
        add_share(&bins[b], &whole, fmax(overlap, 0) / (end - start));
    }
}

static void add_lanes(struct html_timeline *timeline, const struct process *process)
{
    SCOPED_STRING name = process_name(process, "");
    if (timeline->processes_a_lane && timeline->processes++ % timeline->processes_a_lane) {
        struct lane *lane = &timeline->lanes[timeline->first_lane];
        release(lane->last);
        lane->last = new_string("%s", name);
        return;
    }
    timeline->first_lane = timeline->lane_count;
    if (timeline->processes_a_lane) {
        APPEND(timeline->lanes, timeline->lane_count)->first = new_string("%s", name);
        return;
    }
    for (uint32_t t = 0; t < process->thread_count; t++) {
        const struct thread *thread = &process->threads[t];
        APPEND(timeline->lanes, timeline->lane_count)->first =
            thread->folded
                ? new_string("%s, sum of %u threads", name, thread->threads)
                : new_string("%s t%u %s", name, thread->id.index, thread_kind_name(thread));
    }
}

void html_timeline_add(struct html_timeline *timeline, const struct process *process,
                       const uint32_t events[])
{
    if (!timeline_exists(process))
        return;
    add_lanes(timeline, process);
    timeline->events = events;
    timeline_read(process, take_interval, timeline, &timeline->problems);
}

static void put_series(struct json *json, const struct html_timeline *timeline,
                       const struct lane *lane, uint32_t series)
{
    for (uint32_t b = 0; b < BINS && b * timeline->bin_seconds < timeline->end; b++) {
        const struct bin *bin = &lane->bins[b];
        const struct rate rate = bin->series[series];
        const bool partial = rate.seconds < 0.999 * bin->alive;
        page_put_value(json, NULL,
                       (struct value){partial ? NAN : rate.amount / rate.seconds,
                                      .estimated = rate.estimated,
                                      .meaningless = !(bin->alive > 0)});
    }
}

static void put_lane(struct json *json, const struct html_timeline *timeline,
                     const struct lane *lane)
{
    SCOPED_STRING name =
        new_string("%s%s%s", lane->first, lane->last ? " to " : "", lane->last ? lane->last : "");
    page_put_text(json, "name", name);
    IN_ARRAY(json, "series")
        for (uint32_t s = 0; s < timeline->series_count; s++)
            IN_ARRAY(json, NULL)
                put_series(json, timeline, lane, s);
}

/* Nothing tells when that time was spent, so the lane is unknown throughout. Without it, the run
 * would look idle meanwhile. */
static void add_unsampled_lane(struct html_timeline *timeline, uint32_t bins)
{
    static const double NOTABLE_SHARE = 0.05, NOTABLE_SECONDS = 0.03;
    const struct overview *overview = timeline->overview;
    const double unrecorded =
        overview->gaps.unusual_unrecorded > 0 ? overview->account.unrecorded.number : 0;
    const double seconds = unrecorded + overview->shorts.cpu_time;
    if (!bins || seconds < fmax(NOTABLE_SECONDS, NOTABLE_SHARE * overview->account.cpu_time.number))
        return;
    const char *what = unrecorded > seconds / 2 ? "unrecorded programs" : "short commands";
    struct lane *lane = APPEND(timeline->lanes, timeline->lane_count);
    lane->first = new_string("%s", what);
    for (uint32_t b = 0; b < bins; b++)
        lane->bins[b].alive = timeline->bin_seconds;
    timeline->unsampled =
        new_string("%s of CPU time, mostly of %s, was spent at unknown moments. Where the other "
                   "lanes are idle, the run may have been busy.",
                   quantity_time(seconds).text, what);
}

void html_timeline_finish(struct html_timeline *timeline, struct json *json,
                          const struct results *results)
{
    uint32_t bins = 0;
    while (bins < BINS && bins * timeline->bin_seconds < timeline->end)
        bins++;
    add_unsampled_lane(timeline, bins);
    json->digits = HTML_COARSE_DIGITS;
    html_resource_lanes(json, results, timeline->bin_seconds, bins);
    IN_DATA(json, "lanes", AS_LINES)
        for (uint32_t l = 0; l < timeline->lane_count; l++)
            IN_OBJECT(json, NULL)
                put_lane(json, timeline, &timeline->lanes[l]);
    json->digits = HTML_FINE_DIGITS;
    IN_DATA(json, "timeline", AS_OBJECT) {
        json_put_real(json, "binSeconds", timeline->bin_seconds);
        json_put_flag(json, "byThread", !timeline->processes_a_lane);
        page_put_text(json, "unsampled", timeline->unsampled);
        IN_ARRAY(json, "events")
            for (uint32_t s = 1; s < timeline->series_count; s++)
                page_put_text(json, NULL, timeline->overview->events[timeline->event_of[s]].name);
        IN_ARRAY(json, "problems")
            for (uint32_t i = 0; i < timeline->problems.count && i < MOST_PROBLEMS; i++)
                page_put_text(json, NULL, timeline->problems.keys[i]->text);
    }
}
