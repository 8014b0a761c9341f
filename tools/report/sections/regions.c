/* The call tree: times with their spread over threads, then single calls, counts and metrics. */

#include "tools/report/sections/sections.h"

enum { NAME_WIDTH = 24 };

typedef void path_cells(struct sheet *sheet, const struct overview *overview,
                        const struct call_path *path);

static void put_calls(struct sheet *sheet, const struct call_path *path)
{
    const uint64_t calls = path->calls - path->inner_calls;
    const struct total each = {value_of(path->finished_time.sum.number), path->min, path->max,
                               .known = calls};
    put_spread(sheet, &each, "One call", call_path_lack(path));
}

static void put_single_times(struct sheet *sheet, const struct overview *overview,
                             const struct call_path *path)
{
    (void)overview;
    put_value(sheet, value_at_least((double)path->calls, path->loss), QUANTITY_COUNT,
              .heading = "Calls");
    put_seconds(sheet, call_path_sum(&path->time), .heading = "Time");
    put_seconds(sheet, call_path_sum(&path->self_time), .heading = "Self");
    put_calls(sheet, path);
}

static void put_shared_times(struct sheet *sheet, const struct overview *overview,
                             const struct call_path *path)
{
    const struct total times = call_path_spread(path, path->time),
                       self = call_path_spread(path, path->self_time);
    const bool known = times.known;
    SCOPED_STRING slowest = thread_label(path->slowest, overview->all.processes > 1);
    put_value(sheet,
              known ? value_at_least((double)times.known, times.unknown ? path->loss : NULL)
                    : VALUE_UNKNOWN,
              QUANTITY_COUNT, .heading = "Threads");
    put_value(sheet, value_at_least((double)path->calls, path->loss), QUANTITY_COUNT,
              .heading = "Calls", .detail = "sum");
    put_spread(sheet, &times, "Time", NULL);
    put_seconds(sheet, total_known_mean(&self), .heading = "Self", .detail = "mean");
    put_seconds(sheet, call_path_sum(&path->time), .heading = "Time", .detail = "sum");
    put_text(sheet, isnan(total_max(&times)) ? NULL : slowest, .heading = "Max in",
             .least = NAME_WIDTH);
}

static void put_elapsed_times(struct sheet *sheet, const struct overview *overview,
                              const struct call_path *path)
{
    put_seconds(sheet, call_path_elapsed(path), .heading = "Elapsed");
    put_shared_times(sheet, overview, path);
}

static void put_single_counts(struct sheet *sheet, const struct overview *overview,
                              const struct call_path *path)
{
    put_event_totals(sheet, overview, &path->counts, "");
}

static void put_shared_counts(struct sheet *sheet, const struct overview *overview,
                              const struct call_path *path)
{
    put_calls(sheet, path);
    put_event_totals(sheet, overview, &path->counts, "sum");
}

static void put_metrics(struct sheet *sheet, const struct overview *overview,
                        const struct call_path *path)
{
    put_metric_totals(sheet, overview, call_path_finished_counts(path), call_path_longest(path));
}

static void write_rows(struct sheet *sheet, const struct overview *overview,
                       const struct region_rows *rows, path_cells *put)
{
    for (uint32_t i = 0; i < rows->count; i++)
        IN_ROW(sheet) {
            put_text(sheet, rows->labels[i], .heading = "Region",
                     .least = put == put_single_times ? NAME_WIDTH : NAME_WIDTH - 4);
            put(sheet, overview, &overview->regions.paths[rows->paths[i]]);
        }
}

static void put_notes_on_annotations(struct sheet *sheet, const struct call_tree *tree,
                                     const struct region_rows *rows)
{
    bool launches = false, nvtx = false, detached = false;
    for (uint32_t i = 0; i < rows->count; i++) {
        const enum region_kind kind = tree->paths[rows->paths[i]].kind;
        launches |= kind == REGION_KOKKOS_LAUNCH;
        nvtx |= kind == REGION_NVTX || kind == REGION_NVTX_RANGE;
        detached |= region_kind_is_detached(kind);
    }
    if (launches)
        put_note(sheet, NULL,
                 "(launch) Asynchronous: the time is the host's. The device's work shows where the "
                 "host waits for it, as in a fence.");
    if (nvtx)
        put_note(sheet, NULL,
                 "NVTX ranges have the host's times; a device's work may outlast them.");
    if (detached)
        put_note(
            sheet, NULL,
            "(range) From a start to an end, on any thread. Calls may overlap, and their times "
            "add up.");
}

static void put_note_on_resets(struct sheet *sheet, const struct call_tree *tree,
                               const struct region_rows *rows)
{
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint32_t parent = tree->paths[rows->paths[i]].parent;
        if (parent != NO_PARENT && tree->paths[parent].was_reset) {
            put_note(sheet, NULL,
                     "Regions within one that was reset, such as %s, keep their earlier calls, and "
                     "so can exceed it. Reset them too.",
                     tree->paths[parent].name);
            return;
        }
    }
}

static void write_tree(struct sheet *sheet, const struct results *results,
                       const struct region_rows *rows)
{
    const struct overview *overview = &results->overview;
    bool shared = false, open = false, process_wide = false, starts_teams = false, in_turn = false;
    for (uint32_t i = 0; i < rows->count; i++) {
        const struct call_path *path = &overview->regions.paths[rows->paths[i]];
        shared |= path->time.known > 1 || path->folded;
        in_turn |= path->elapsed.threads > 1;
        open |= path->open;
        process_wide |= path->kind == REGION_PROCESS_WIDE;
        starts_teams |=
            path->kind == REGION_OPENMP && path->parent != NO_PARENT &&
            (path->folded || path->time.known > overview->regions.paths[path->parent].time.known);
    }
    IN_TABLE(sheet, .title = "Region times", .keys = 1,
             .about = shared ? "a thread's wall time, with its spread over the threads" : NULL) {
        write_rows(sheet, overview, rows,
                   in_turn  ? put_elapsed_times
                   : shared ? put_shared_times
                            : put_single_times);
        if (in_turn)
            put_note(sheet, NULL,
                     "Elapsed: threads that follow one another add up; else the slowest counts.");
        if (open)
            put_note(sheet, NULL,
                     "* A call is unfinished. Time and Self include it so far; Calls, One call and "
                     "metrics do not.");
        put_note_on_resets(sheet, &overview->regions, rows);
        put_notes_on_annotations(sheet, &overview->regions, rows);
        if (results->report.view.flat && rows->count)
            put_note(sheet, NULL,
                     "Flat: all call paths together; a recursive call's time counts once.");
        if (rows->omission)
            put_note(sheet, NULL, "%s", rows->omission);
    }
    IN_TABLE(sheet, .title = shared ? "Region calls and counts" : "Region counts", .keys = 1) {
        write_rows(sheet, overview, rows, shared ? put_shared_counts : put_single_counts);
        if (starts_teams && overview->event_count)
            put_note(sheet, NULL,
                     "Counts and metrics cover the threads that entered a region: around a "
                     "parallel construct, its master but not its workers.");
        if (process_wide && overview->event_count)
            put_note(sheet, NULL,
                     "(all) Process-wide: its counts are sums over all threads of its process.");
    }
    IN_TABLE(sheet, .title = "Region metrics", .keys = 1)
        write_rows(sheet, overview, rows, put_metrics);
}

static void write_regions(struct sheet *sheet, const struct results *results)
{
    enum { MOST_REGIONS = 100, MOST_BROKEN_DOWN = 10 };
    const bool by_unit = results->report.view.by;
    struct region_rows rows =
        region_rows_choose(results, by_unit ? MOST_BROKEN_DOWN : MOST_REGIONS);
    (by_unit ? write_breakdown : write_tree)(sheet, results, &rows);
}

const struct section regions_section = {FORMAT_TABLE, .write = write_regions};
